/* Finds the different items of a bag by hashing. An item's last byte is its count. */
#pragma once

#include "engine/aggregate/aggregate.h"

#define SHORT_ITEM 16

/* Is told of one different item, without its count byte. */
typedef void item_visitor(const struct finishing *finishing, struct span item, uint64_t count);

/* For take_all(). Visits in no particular order, and from one thread at a time. */
void item_set_visit(const struct finishing *finishing, struct bag *bag, item_visitor *visit);
