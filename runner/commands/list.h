/* The commands, in the order of the help. Included with COMMAND defined. */

/* Record and replay */
COMMAND(record)
COMMAND(replay)
COMMAND(stability)
COMMAND(job)

/* Read logs and records */
COMMAND(show)
COMMAND(findings)
COMMAND(diff)

/* Look after records */
COMMAND(seal)
COMMAND(pack)
COMMAND(scrub)
COMMAND(prune)
COMMAND(doctor)

/* Find the cause */
COMMAND(why)
COMMAND(pin)
COMMAND(minimize)
COMMAND(inject)

/* Find the line and the commit */
COMMAND(localize)
COMMAND(bisect)

/* A whole regression */
COMMAND(triage)
COMMAND(history)
