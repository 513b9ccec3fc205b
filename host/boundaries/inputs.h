/* host/boundaries/inputs.h - the networks' inputs. Training reads the same, from models/train/boundary_inputs.c. */
#ifndef MEROS_BOUNDARIES_INPUTS_H
#define MEROS_BOUNDARIES_INPUTS_H
#include "host/boundaries/window.h"

void meros_reader_inputs(meros_reader_input *inputs, const char *sequence, int32_t length);
void meros_class_probabilities(float classes[MEROS_STRUCTURE_CLASSES], const meros_reading *reading);
/* All but the contact densities. False if memory ran out. */
bool meros_finder_inputs(meros_finder_input *inputs, const meros_window *window, meros_matches matches);

#endif
