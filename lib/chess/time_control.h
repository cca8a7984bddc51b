/* time_control.h: a game's times and speed. Unknown is better than wrong. */
#pragma once
#include "chess/pgn_fields.h"

/* "300+3", "10+0.1", "600", the first period of "40/7200:3600" or "5400/40+30", "3|2" in minutes,
 * or words such as "15 min + 10 s". A bare base counts `base_unit_s`. Sets the speed and times. */
void time_control_parse(TextSpan text, int base_unit_s, GameInfo *info);
/* "90+30" is seconds by the standard, and minutes in many files. The first clock in the movetext
 * decides; with none, and no other sign, a time that would be odd in seconds becomes unknown. */
void time_control_settle(const PgnTags *tags, TextSpan movetext, GameInfo *info);
/* That of an Event such as "Blitz game", as our writer puts it, or of any correspondence game. */
Speed speed_of_event(TextSpan event);
