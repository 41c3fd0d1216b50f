/* The ways in which a program prints part of a secret, or prints it encoded. */
#pragma once

#include "base/strv.h"

/* Appends the texts that give `value` away, itself included. Some may be too short to seek. */
void secret_pieces(const char *value, struct strv *pieces);
