/* deploy.h: puts the built-in contracts on a chain. */
#pragma once
#include "chain/client/session.h"

/* Fills the session's deployment. Unless `afresh`, it completes the account's last deployment on
 * this chain if that is still there, and so may have nothing to do. */
MUST_CHECK Status deploy_contracts(Session *s, bool afresh, Error *err);
