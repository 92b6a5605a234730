#pragma once

#include "core/scenario/strategy.h"

#include <optional>

namespace shardscope {

/// The pipeline that an order of passes is for.
struct OrderShape {
    int stages = 1;
    int chunks = 1; ///< as chunksOf counts them
    int microBatches = 1;
    /// The plainest built-in schedule that lays the chunks out so, and splits backward passes if the order does.
    Schedule schedule = Schedule::OneForwardOneBackward;

    /// Whether the order can stand in for that schedule's own.
    bool suits(Schedule other) const;
};

/// The order must have a stage.
OrderShape orderShapeOf(const PassOrder& order);

/// With that order, and with a schedule and chunks that suit it. The schedule stays if it can.
Strategy withOrder(Strategy strategy, PassOrder order);

/// Files count micro-batches from 0, and figures from 1.
enum class PassNames : std::uint8_t { AsInFiles, AsDrawn };

/// "4B0", or "B1 on stage 0"
std::string nameOf(const OrderedPass& pass, int stage, const OrderShape& shape, PassNames names);

struct OrderFault {
    std::string cause;
    std::string remedy;
    std::vector<PassPlace> passes; ///< those at fault
    int stage = 0;                 ///< on which it shows first
};

/// The first reason why the order cannot run: a chunk on the wrong stage, a pass that is repeated or missing, or a
/// deadlock.
std::optional<OrderFault> faultOf(const PassOrder& order, PassNames names);

} // namespace shardscope
