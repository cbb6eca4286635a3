/* One line on standard error. Any thread. Control characters are replaced, so
 * a name or comment from a user can neither forge a line nor steer a terminal. */
#ifndef GLIDERCAST_LOG_H
#define GLIDERCAST_LOG_H

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
