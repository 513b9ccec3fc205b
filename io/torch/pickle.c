/* io/torch/pickle.c - the stack machine of Python's pickletools. A value is one word. A string's number is the
 * offset of its opcode; a tuple's or call's is the cell that holds its count, with the items behind it; a list's or
 * dictionary's is a pair of cells: such a tuple, which moves as it grows, and its capacity. */
#include "io/torch/pickle.h"

#include <sys/param.h>

enum { MOST_MARKS = 64, FREE_MEMORY = 16 << 20, MEMORY_PER_BYTE = 4, PROTO = 0x80, NEWEST_PROTOCOL = 5 };

typedef enum {
    UNKNOWN,
    SKIP,
    STOP,
    MARK,
    OTHER,
    INTEGER,
    SIGNED,
    LONG,
    STRING,
    TUPLE,
    LIST,
    DICT,
    APPEND,
    SET,
    PUT,
    MEMOIZE,
    GET,
    GLOBAL,
    STACK_GLOBAL,
    REDUCE,
    BUILD,
    PERSISTENT
} action;

enum { TO_MARK = UINT8_MAX };

/* The operand is `width` bytes after the opcode. Where there are none, it is `implied`. */
static const struct {
    uint8_t action, width, implied;
} opcodes[256] = {
    [PROTO] = {SKIP, 1, 0},  [0x95] = {SKIP, 8, 0},        ['.'] = {STOP, 0, 0},          ['('] = {MARK, 0, 0},
    ['N'] = {OTHER, 0, 0},   ['G'] = {OTHER, 8, 0},        [0x88] = {INTEGER, 0, 1},      [0x89] = {INTEGER, 0, 0},
    ['K'] = {INTEGER, 1, 0}, ['M'] = {INTEGER, 2, 0},      ['J'] = {SIGNED, 4, 0},        [0x8a] = {LONG, 1, 0},
    ['U'] = {STRING, 1, 0},  ['C'] = {STRING, 1, 0},       [0x8c] = {STRING, 1, 0},       ['T'] = {STRING, 4, 0},
    ['B'] = {STRING, 4, 0},  ['X'] = {STRING, 4, 0},       [0x8d] = {STRING, 8, 0},       [0x8e] = {STRING, 8, 0},
    [0x96] = {STRING, 8, 0}, [')'] = {TUPLE, 0, 0},        [0x85] = {TUPLE, 0, 1},        [0x86] = {TUPLE, 0, 2},
    [0x87] = {TUPLE, 0, 3},  ['t'] = {TUPLE, 0, TO_MARK},  [']'] = {LIST, 0, 0},          ['}'] = {DICT, 0, 0},
    ['a'] = {APPEND, 0, 1},  ['e'] = {APPEND, 0, TO_MARK}, ['s'] = {SET, 0, 2},           ['u'] = {SET, 0, TO_MARK},
    ['q'] = {PUT, 1, 0},     ['r'] = {PUT, 4, 0},          [0x94] = {MEMOIZE, 0, 0},      ['h'] = {GET, 1, 0},
    ['j'] = {GET, 4, 0},     ['c'] = {GLOBAL, 0, 0},       [0x93] = {STACK_GLOBAL, 0, 0}, ['R'] = {REDUCE, 0, 0},
    ['b'] = {BUILD, 0, 0},   ['Q'] = {PERSISTENT, 0, 0},
};

static const struct {
    const char *module, *name;
    meros_py_name is;
} names[] = {
    {"collections", "OrderedDict", MEROS_PY_ORDERED_DICT},
    {"_codecs", "encode", MEROS_PY_ENCODE},
    {"numpy", "ndarray", MEROS_NUMPY_ARRAY},
    {"numpy", "dtype", MEROS_NUMPY_DTYPE},
    {"numpy.core.multiarray", "_reconstruct", MEROS_NUMPY_RECONSTRUCT},
    {"numpy._core.multiarray", "_reconstruct", MEROS_NUMPY_RECONSTRUCT},
    {"numpy.core.numeric", "_frombuffer", MEROS_NUMPY_FROM_BUFFER},
    {"numpy._core.numeric", "_frombuffer", MEROS_NUMPY_FROM_BUFFER},
    {"torch._utils", "_rebuild_tensor", MEROS_TORCH_TENSOR},
    {"torch._utils", "_rebuild_tensor_v2", MEROS_TORCH_TENSOR},
    {"torch._utils", "_rebuild_parameter", MEROS_TORCH_PARAMETER},
    {"torch", "HalfStorage", MEROS_TORCH_FLOAT16},
    {"torch", "BFloat16Storage", MEROS_TORCH_BFLOAT16},
    {"torch", "FloatStorage", MEROS_TORCH_FLOAT32},
    {"torch", "DoubleStorage", MEROS_TORCH_FLOAT64},
    {"torch", "BoolStorage", MEROS_TORCH_INT8},
    {"torch", "ByteStorage", MEROS_TORCH_INT8},
    {"torch", "CharStorage", MEROS_TORCH_INT8},
    {"torch", "ShortStorage", MEROS_TORCH_INT16},
    {"torch", "IntStorage", MEROS_TORCH_INT32},
    {"torch", "LongStorage", MEROS_TORCH_INT64},
};

/* After the first failure every step is harmless, and the loop ends. */
typedef struct {
    meros_pickle *pickle;
    meros_span rest;
    meros_buffer stack, memo;
    size_t marks[MOST_MARKS + 1]; /* heights of the stack; the first is 0, and no mark */
    int depth;
    size_t allowance; /* bytes that the three buffers may still grow by */
    const char *path;
    meros_error *err;
    meros_status status;
} machine;

static const char MALFORMED[] = "its pickle is malformed", CUT_SHORT[] = "it is cut short";

static bool require(machine *m, bool condition, const char *fault)
{
    if (!condition && !m->status) m->status = meros_fail(m->err, MEROS_E_FORMAT, "%s: %s", m->path, fault);
    return !m->status;
}

static meros_py *cell(const meros_pickle *pickle, int64_t index)
{
    return (meros_py *)pickle->cells.data + index;
}

static size_t height(const meros_buffer *values)
{
    return values->size / sizeof(meros_py);
}

static uint64_t little_endian(const char *at, size_t width)
{
    uint64_t value = 0;
    while (width--) value = value << 8 | (unsigned char)at[width];
    return value;
}

static const char *take(machine *m, uint64_t bytes)
{
    if (!require(m, bytes <= m->rest.length, CUT_SHORT)) return NULL;
    m->rest = (meros_span){m->rest.at + bytes, m->rest.length - bytes};
    return m->rest.at - bytes;
}

static meros_py *extend(machine *m, meros_buffer *values, size_t count)
{
    const size_t bytes = count * sizeof(meros_py);
    if (!require(m, bytes <= m->allowance, "its pickle holds far more objects than data")) return NULL;
    m->allowance -= bytes;
    meros_py *room = meros_buffer_extend(values, bytes);
    if (!room) m->status = meros_fail(m->err, MEROS_E_MEMORY, "%s: out of memory", m->path);
    return room;
}

static void push(machine *m, meros_py value)
{
    meros_py *room = extend(m, &m->stack, 1);
    if (room) *room = value;
}

/* The values stay where they are until the next push. NULL if there are too few. */
static const meros_py *pop(machine *m, size_t count)
{
    if (!require(m, m->stack.data && count <= height(&m->stack) - m->marks[m->depth], MALFORMED)) return NULL;
    m->stack.size -= count * sizeof(meros_py);
    m->allowance += count * sizeof(meros_py);
    return (meros_py *)m->stack.data + height(&m->stack);
}

static meros_py value_at(machine *m, const meros_buffer *values, size_t index)
{
    if (values->data && index < height(values)) return ((const meros_py *)values->data)[index];
    require(m, false, MALFORMED);
    return (meros_py){0};
}

static meros_py top(machine *m)
{
    if (!require(m, height(&m->stack) > m->marks[m->depth], MALFORMED)) return (meros_py){0};
    return value_at(m, &m->stack, height(&m->stack) - 1);
}

static size_t count_operands(machine *m, uint64_t implied)
{
    if (implied != TO_MARK) return implied;
    return require(m, m->depth > 0, MALFORMED) ? height(&m->stack) - m->marks[m->depth--] : 0;
}

/* With room for `capacity` items. `items` must not lie among the cells. */
static meros_py new_tuple(machine *m, const meros_py *items, size_t count, size_t capacity)
{
    meros_py *room = extend(m, &m->pickle->cells, 1 + capacity);
    if (!room) return (meros_py){0};
    room[0] = (meros_py){MEROS_PY_INTEGER, (int64_t)count};
    for (size_t i = 0; items && i < count; i++) room[1 + i] = items[i];
    return (meros_py){MEROS_PY_TUPLE, room - cell(m->pickle, 0)};
}

static meros_py new_growing(machine *m, meros_py_kind kind)
{
    const meros_py empty = new_tuple(m, NULL, 0, 0);
    meros_py *room = extend(m, &m->pickle->cells, 2);
    if (!room) return (meros_py){0};
    room[0] = empty;
    room[1] = (meros_py){MEROS_PY_INTEGER, 0};
    return (meros_py){kind, room - cell(m->pickle, 0)};
}

static void append(machine *m, meros_py container, const meros_py *items, size_t count)
{
    if (m->status) return;
    const meros_pickle *pickle = m->pickle;
    const size_t had = meros_py_count(pickle, container);
    int64_t at = cell(pickle, container.number)->number;
    if (had + count > (size_t)cell(pickle, container.number + 1)->number) {
        const meros_py larger = new_tuple(m, NULL, had, 2 * had + count);
        if (m->status) return;
        memcpy(cell(pickle, larger.number + 1), cell(pickle, at + 1), had * sizeof *items);
        *cell(pickle, container.number) = larger;
        cell(pickle, container.number + 1)->number = (int64_t)(2 * had + count);
        at = larger.number;
    }
    memcpy(cell(pickle, at + 1) + had, items, count * sizeof *items);
    cell(pickle, at)->number = (int64_t)(had + count);
}

static void add_items(machine *m, meros_py_kind kind, size_t count)
{
    const meros_py *items = pop(m, count), container = top(m);
    if (items && require(m, container.kind == kind && (kind == MEROS_PY_LIST || count % 2 == 0), MALFORMED))
        append(m, container, items, count);
}

static void remember(machine *m, size_t index)
{
    const meros_py value = top(m);
    const size_t missing = index < height(&m->memo) ? 0 : index + 1 - height(&m->memo);
    meros_py *room = extend(m, &m->memo, missing);
    if (!room) return;
    for (size_t i = 0; i < missing; i++) room[i] = (meros_py){0};
    ((meros_py *)m->memo.data)[index] = value;
}

static void push_long(machine *m, size_t width)
{
    const char *digits = take(m, width);
    if (!digits) return;
    const bool is_size = width < 8 && (!width || !(digits[width - 1] & 0x80));
    push(m,
         is_size ? (meros_py){MEROS_PY_INTEGER, (int64_t)little_endian(digits, width)} : (meros_py){MEROS_PY_OTHER, 0});
}

static void push_name(machine *m, meros_span module, meros_span name)
{
    if (!require(m, module.at && name.at, MALFORMED)) return;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (meros_spans_equal(module, meros_span_of(names[i].module)) &&
            meros_spans_equal(name, meros_span_of(names[i].name))) {
            push(m, (meros_py){MEROS_PY_NAME, names[i].is});
            return;
        }
    }
    m->status = meros_fail(m->err, MEROS_E_FORMAT, "%s: its pickle asks for %.*s.%.*s; meros reads only plain data",
                           m->path, (int)MIN(module.length, 80), module.at, (int)MIN(name.length, 80), name.at);
}

static void push_call(machine *m)
{
    const meros_py *parts = pop(m, 2);
    if (!parts || !require(m, parts[0].kind == MEROS_PY_NAME && parts[1].kind == MEROS_PY_TUPLE, MALFORMED)) return;
    if (parts[0].number == MEROS_PY_ORDERED_DICT)
        push(m, new_growing(m, MEROS_PY_DICT));
    else
        push(m, (meros_py){MEROS_PY_CALL, new_tuple(m, (meros_py[3]){parts[0], parts[1]}, 3, 3).number});
}

/* A dictionary's state is its attributes, which nothing needs. */
static void set_state(machine *m)
{
    const meros_py *state = pop(m, 1), object = top(m);
    if (state && object.kind != MEROS_PY_DICT && require(m, object.kind == MEROS_PY_CALL, MALFORMED))
        *cell(m->pickle, object.number + 1 + MEROS_PY_STATE) = *state;
}

/* False at the end. */
static bool step(machine *m)
{
    meros_pickle *pickle = m->pickle;
    const char *at = take(m, 1);
    if (!at) return false;
    const unsigned char code = (unsigned char)*at;
    if (!take(m, opcodes[code].width)) return false;
    uint64_t operand = opcodes[code].implied + little_endian(at + 1, opcodes[code].width);
    const meros_py *values = NULL;
    meros_span module = {0}, name = {0};
    switch ((action)opcodes[code].action) {
    case UNKNOWN:
        return require(m, false, "its pickle is damaged, or holds more than plain data");
    case SKIP:
        break;
    case STOP:
        pickle->root = top(m);
        return false;
    case MARK:
        if (require(m, m->depth < MOST_MARKS, "its pickle is nested too deeply"))
            m->marks[++m->depth] = height(&m->stack);
        break;
    case OTHER:
        push(m, (meros_py){MEROS_PY_OTHER, 0});
        break;
    case INTEGER:
        push(m, (meros_py){MEROS_PY_INTEGER, (int64_t)operand});
        break;
    case SIGNED:
        push(m, (meros_py){MEROS_PY_INTEGER, (int32_t)operand});
        break;
    case LONG:
        push_long(m, operand);
        break;
    case STRING:
        if (take(m, operand)) push(m, (meros_py){MEROS_PY_STRING, at - pickle->start});
        break;
    case TUPLE:
        operand = count_operands(m, operand);
        if (!operand || (values = pop(m, operand))) push(m, new_tuple(m, values, operand, operand));
        break;
    case LIST:
        push(m, new_growing(m, MEROS_PY_LIST));
        break;
    case DICT:
        push(m, new_growing(m, MEROS_PY_DICT));
        break;
    case APPEND:
        add_items(m, MEROS_PY_LIST, count_operands(m, operand));
        break;
    case SET:
        add_items(m, MEROS_PY_DICT, count_operands(m, operand));
        break;
    case PUT:
        remember(m, operand);
        break;
    case MEMOIZE:
        remember(m, height(&m->memo));
        break;
    case GET:
        push(m, value_at(m, &m->memo, operand));
        break;
    case GLOBAL:
        if (require(m, meros_next_line(&m->rest, &module) && meros_next_line(&m->rest, &name) && m->rest.length,
                    CUT_SHORT))
            push_name(m, module, name);
        break;
    case STACK_GLOBAL:
        if ((values = pop(m, 2))) push_name(m, meros_py_string(pickle, values[0]), meros_py_string(pickle, values[1]));
        break;
    case REDUCE:
        push_call(m);
        break;
    case BUILD:
        set_state(m);
        break;
    case PERSISTENT:
        append(m, pickle->persistent, (meros_py[]){top(m)}, 1);
        break;
    }
    return true;
}

meros_status meros_pickle_read(meros_pickle *pickle, meros_span *bytes, const char *path, meros_error *err)
{
    machine m = {.pickle = pickle,
                 .rest = *bytes,
                 .allowance = FREE_MEMORY + MEMORY_PER_BYTE * bytes->length,
                 .path = path,
                 .err = err};
    pickle->start = bytes->at;
    if (require(&m, bytes->length >= 2, CUT_SHORT))
        require(&m, (unsigned char)bytes->at[0] == PROTO && (unsigned char)bytes->at[1] <= NEWEST_PROTOCOL,
                "it is not a pickle of protocol 2 to 5");
    pickle->persistent = new_growing(&m, MEROS_PY_LIST);
    while (step(&m)) continue;
    meros_buffer_free(&m.stack);
    meros_buffer_free(&m.memo);
    *bytes = m.rest;
    return m.status;
}

void meros_pickle_free(meros_pickle *pickle)
{
    meros_buffer_free(&pickle->cells);
    *pickle = (meros_pickle){0};
}

/* A container's count, with its items behind it. */
static const meros_py *contents(const meros_pickle *pickle, meros_py container)
{
    static const meros_py none = {MEROS_PY_INTEGER, 0};
    if (container.kind == MEROS_PY_LIST || container.kind == MEROS_PY_DICT) container = *cell(pickle, container.number);
    return container.kind >= MEROS_PY_TUPLE ? cell(pickle, container.number) : &none;
}

int64_t meros_py_count(const meros_pickle *pickle, meros_py container)
{
    return contents(pickle, container)->number;
}

meros_py meros_py_item(const meros_pickle *pickle, meros_py container, int64_t index)
{
    const meros_py *count = contents(pickle, container);
    return index >= 0 && index < count->number ? count[1 + index] : (meros_py){0};
}

meros_py meros_py_lookup(const meros_pickle *pickle, meros_py dict, const char *key)
{
    for (int64_t i = 0; dict.kind == MEROS_PY_DICT && i < meros_py_count(pickle, dict); i += 2)
        if (meros_spans_equal(meros_py_string(pickle, meros_py_item(pickle, dict, i)), meros_span_of(key)))
            return meros_py_item(pickle, dict, i + 1);
    return (meros_py){0};
}

meros_span meros_py_string(const meros_pickle *pickle, meros_py string)
{
    if (string.kind != MEROS_PY_STRING) return (meros_span){0};
    const char *at = pickle->start + string.number;
    const size_t width = opcodes[(unsigned char)*at].width;
    return (meros_span){at + 1 + width, little_endian(at + 1, width)};
}

meros_py meros_py_arguments(const meros_pickle *pickle, meros_py call, meros_py_name callee)
{
    const bool is_it =
        call.kind == MEROS_PY_CALL && meros_py_name_of(meros_py_item(pickle, call, MEROS_PY_CALLEE)) == callee;
    return is_it ? meros_py_item(pickle, call, MEROS_PY_ARGUMENTS) : (meros_py){0};
}
