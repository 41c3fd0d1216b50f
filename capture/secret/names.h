/* What the name of a variable or an option says about its value, and what a value says itself. */
#pragma once

#include "base/macros.h"

/* Whether a variable or an option of this name holds a secret, given its value. */
bool secret_by_name(const char *name, const char *value);
/* Whether a file that it names is secret, as for DEPLOY_TOKEN, --password-file or KUBECONFIG. */
bool secret_file_by_name(const char *name);
/* Whether one of the words of a name is among `words`, which are in capitals. */
bool name_has_word(const char *name, const char *const *words);

/* A count, a switch or a path: MAX_TOKEN=512, USE_AUTH=true, SSH_KEY=/home/ci/key. */
bool value_is_setting(const char *value);
/* Whether a word looks generated, as keys do, and not like a name that a person chose. */
bool value_looks_random(const char *word, size_t length);
