/* Gives freed memory back to the system, after a burst of work that will not recur. Any thread. */
#pragma once

void trim_heap(void);
