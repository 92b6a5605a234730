#pragma once

#include "core/base/ranges.h"
#include "core/plan/validity.h"

namespace shardscope {

/// Collects the rules that a scenario breaks, each once.
class RuleReport {
public:
    /// A search checks strategies by the hundred thousand, and has no use for the words.
    explicit RuleReport(bool explains) : m_explains(explains) {}

    /// Records that the rule is broken. Returns whether `explain` should follow.
    bool breaks(Rule rule)
    {
        if (hasItem(m_broken, rule, &Violation::rule))
            return false;
        m_broken.push_back({rule, {}, {}});
        return m_explains;
    }
    void explain(std::string cause, std::string remedy)
    {
        m_broken.back() = {m_broken.back().rule, std::move(cause), std::move(remedy)};
    }

    bool isEmpty() const { return m_broken.empty(); }
    std::vector<Violation> take() && { return std::move(m_broken); }

private:
    bool m_explains;
    std::vector<Violation> m_broken;
};

/// The rules of layer classes and embedding tables.
void checkClasses(const Scenario& scenario, RuleReport& report);

/// The rules of the cluster's tiers, and of the options that say how layers and the optimizer are run.
void checkExecution(const Scenario& scenario, RuleReport& report);
void addExecutionCautions(const Scenario& scenario, Warnings& warnings);

/// The rules of a strategy that has its own order of passes.
void checkOwnOrder(const Scenario& scenario, RuleReport& report);

/// The rules of fine-tuning and inference.
void checkMode(const Scenario& scenario, RuleReport& report);

/// The rules of continuous batching and of a prefill pool, but for those of the pool's own degrees.
void checkServing(const Scenario& scenario, RuleReport& report);
/// Lengths that vary, and a slow GPU.
void checkUnevenWork(const Scenario& scenario, RuleReport& report);

/// Settings that do nothing in the scenario's mode, or for its model.
void addModeCautions(const Scenario& scenario, Warnings& warnings);

/// The rules of stages that have degrees of their own.
void checkPerStageDegrees(const Scenario& scenario, RuleReport& report);
void addStageCautions(const Scenario& scenario, Warnings& warnings);

/// The rules of profiled layers. Stages of their own are looked up only if they `canBePlaced` on the cluster.
void checkProfiles(const Scenario& scenario, bool canBePlaced, RuleReport& report);
void addProfileCautions(const Scenario& scenario, Warnings& warnings);

} // namespace shardscope
