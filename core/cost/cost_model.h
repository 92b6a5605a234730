#pragma once

#include "core/cost/price.h"
#include "core/cost/work.h"

#include <memory>

namespace shardscope {

/// Says how long an operation takes on one kind of device. File formats differ only in which of these they select.
class CostModel {
public:
    CostModel() = default;
    CostModel(const CostModel&) = delete;
    CostModel& operator=(const CostModel&) = delete;
    virtual ~CostModel() = default;

    virtual Price priceOf(const Work& work) const = 0;

    /// The share of its speed that a kernel loses while a collective runs beside it.
    virtual double overlapSlowdown() const { return 0; }
    /// The same beside kernels that take so many multiprocessors.
    virtual double slowdownBeside(int /*multiprocessors*/) const { return 0; }

    double seconds(const Work& work) const { return secondsOf(priceOf(work)); }
    Duration duration(const Work& work) const { return fromSeconds(seconds(work)); }
};

/// The profile table where the model has one, else as the stack says. It refers to `scenario`, which must be valid.
std::unique_ptr<CostModel> costModelFor(const Scenario& scenario, const Layout& layout);

} // namespace shardscope
