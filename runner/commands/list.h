/* The commands, in the order of the help. Included with COMMAND and QUESTION defined. */

QUESTION("How do I catch a failure?")
COMMAND(record)
COMMAND(verify)
COMMAND(seal)
COMMAND(doctor)

QUESTION("What failed, and why?")
COMMAND(explain)
COMMAND(triage)
COMMAND(show)
COMMAND(findings)
COMMAND(diff)
COMMAND(history)

QUESTION("Does it come back? Is it fixed?")
COMMAND(replay)
COMMAND(stability)
COMMAND(job)

QUESTION("What does it take to fail?")
COMMAND(why)
COMMAND(pin)
COMMAND(minimize)
COMMAND(inject)

QUESTION("Which line, and which commit?")
COMMAND(localize)
COMMAND(bisect)

QUESTION("How do I share records, or get rid of them?")
COMMAND(pack)
COMMAND(scrub)
COMMAND(prune)
