/* tests/crew/test_failing_layer.c - a passing fault in each call of one dense layer on a card. A lack of memory is
 * reported as such, so that the work is tried again, and an algorithm that cuBLAS refuses is replaced. */
#include "models/matrix.h"
#include "tests/check.h"
#include "tests/emulator/faults.h"

enum { WIDTH = 8 };

static meros_status double_and_add_one(float *y, const float *x, meros_device *device, meros_error *err)
{
    float weight[WIDTH][WIDTH] = {0}, bias[WIDTH];
    for (int i = 0; i < WIDTH; i++) weight[i][i] = 2, bias[i] = 1;
    meros_arena arena = {.device = device};
    const meros_network_ops *ops = device->ops->network;
    const meros_packed layer = ops->pack_linear(&arena, *weight, bias, WIDTH, WIDTH, MEROS_F32, MEROS_F32);
    const meros_matrix result = meros_new_matrix(&arena, 1, WIDTH, MEROS_F32);
    ops->linear(device, result, meros_upload_matrix(&arena, x, 1, WIDTH), layer, MEROS_STORE);
    device->ops->download(device, y, result.data, WIDTH * sizeof *y);
    meros_arena_release(&arena);
    return meros_device_finish(device, err);
}

int main(void)
{
    emulated_fault_planner *plan = (emulated_fault_planner *)meros_module_function("emulated", "meros_emulated_fail");
    int launches_short_of_memory = 0;
    for (long call = 0, calls = 1; call <= calls; call++) {
        const float x[WIDTH] = {1, 2, 3, 4, 5, 6, 7, 8};
        float y[WIDTH] = {0};
        meros_device *device;
        meros_error err;
        require(meros_device_open(&device, "emulated", 1, &err), &err);
        plan(FAULT_PASSING, call);
        const meros_status status = double_and_add_one(y, x, device, &err);
        calls = plan(FAULT_NONE, 0);
        meros_device_close(device);
        for (int i = 0; i < WIDTH && !status; i++) CHECK(y[i] == 2 * x[i] + 1, "call %ld: y[%d] is %g", call, i, y[i]);
        if (!status) continue;
        CHECK(strstr(err.message, status == MEROS_E_MEMORY ? "out of memory" : "unknown error"), "call %ld: %d, %s",
              call, status, err.message);
        launches_short_of_memory += status == MEROS_E_MEMORY && strstr(err.message, "cannot run gather");
    }
    CHECK(launches_short_of_memory == 2, "%d launches ran out of memory", launches_short_of_memory);
    return check_failures != 0;
}
