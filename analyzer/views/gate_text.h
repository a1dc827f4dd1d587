#pragma once

#include "analyzer/compare/gate.h"
#include "analyzer/views/page.h"

void gate_write_text(const struct gate *gate, struct page *page);
