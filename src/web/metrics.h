/* The pool in Prometheus's text format. However many users and limits there are, the number of series is bounded. */
#pragma once
#include "web/api_request.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The caller frees it. */
char *metrics_write(const ApiRequest *asked);
