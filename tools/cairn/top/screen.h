/* The terminal, while it shows a sheet. */
#ifndef TOOL_TOP_SCREEN_H
#define TOOL_TOP_SCREEN_H

#include "sheet.h"

/* Whether standard output is a terminal that can be drawn on. */
bool screen_is_usable(void);
/* The terminal is given back by screen_close, at exit, and on a signal that stops or ends us. */
void screen_open(void);
void screen_close(void);

size_t screen_width(void);
/* Draws the sheet from where the user has scrolled to. Its first line stays in place. So does its
 * second, which heads the next `rows` lines, as long as any of those is in sight. */
void screen_draw(const sheet *s, size_t rows);

/* Waits for a key, a new size or the timeout. Returns false if the user has quit. */
bool screen_wait(double timeout);

#endif
