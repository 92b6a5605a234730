#pragma once

#include "core/scenario/pass_order.h"

namespace shardscope {

// The CSV form of torch.distributed.pipelining: a row for each rank, and a cell such as 4B0 for each pass.

bool isPassOrderCsv(std::string_view text);

/// A "|" ends a row too. The cells for sends and for FSDP are passed over, since the simulator places those itself.
/// Throws InputError for a cell that it cannot read, but does not ask whether the order can run.
PassOrder parsePassOrder(std::string_view text, std::string_view origin);

/// The same for a file, whose order must be able to run.
PassOrder readPassOrderCsv(std::string_view text, std::string_view file);

std::string passOrderCsv(const PassOrder& order);

} // namespace shardscope
