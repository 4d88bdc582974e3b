/* A checklist of everything between lagtop and a cluster's lag. It only reads, and it blocks. */
#pragma once

#include "base/log.h"
#include "config/unmatched.h"
#include "source/kafka/doctor/check_result.h"

/* Reports each result as it comes, and stops at a failure that the later checks depend on. Fills in the names
 * of the cluster that `survey` has the settings of. */
void doctor_examine(struct name_survey *survey, struct log *log, doctor_listener *listener, void *context);
