#pragma once

#define LINESMAN_VERSION "0.1.0"
