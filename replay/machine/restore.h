/* Gives a replay the recorded machine, and finds out how much of it this one allows. */
#pragma once

#include "capture/conditions/conditions.h"
#include "capture/record/record.h"

/* For the process that will start the test, inside its sandbox. See machine_restore. */
void machine_enter(struct record *record, enum machine_access access);

/* Each tries it in a child, in namespaces such as a replay has. */
int machine_files_probe(struct error *err);
int machine_root_probe(struct error *err);
int machine_pid_probe(struct error *err);
int machine_uptime_probe(struct error *err);
int machine_hostname_probe(struct error *err);
