/* models/bundled.c - has the assembler include the weights. The build defines MEROS_WEIGHTS_DIR. */
#include "models/bundled.h"

#define BUNDLE(network)                                                                                                \
    __asm__(".pushsection .rodata\n"                                                                                   \
            ".balign 64\n"                                                                                             \
            ".global meros_bundled_" network ", meros_bundled_" network "_end\n"                                       \
            "meros_bundled_" network ":\n"                                                                             \
            ".incbin \"" MEROS_WEIGHTS_DIR "/" network ".safetensors\"\n"                                              \
            "meros_bundled_" network "_end:\n"                                                                         \
            ".popsection\n")

BUNDLE("embedder");
BUNDLE("segmenter");
BUNDLE("classifier");
BUNDLE("boundaries");
