#pragma once

#define GROUPX_VERSION "0.1.0"
