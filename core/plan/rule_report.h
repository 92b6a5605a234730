#pragma once

#include "core/plan/validity.h"

namespace shardscope {

struct Diagnostic {
    std::string cause;
    std::string remedy;
};

/// Collects the rules that a scenario breaks, each once.
class RuleReport {
public:
    /// A search checks strategies by the hundred thousand, and has no use for the words.
    explicit RuleReport(bool explains) : m_explains(explains) {}

    template <class Explain>
    void operator()(Rule rule, Explain explain)
    {
        if (std::ranges::find(m_broken, rule, &Violation::rule) != m_broken.end())
            return;
        Diagnostic words = m_explains ? explain() : Diagnostic{};
        m_broken.push_back({rule, std::move(words.cause), std::move(words.remedy)});
    }

    bool isEmpty() const { return m_broken.empty(); }
    std::vector<Violation> take() && { return std::move(m_broken); }

private:
    bool m_explains;
    std::vector<Violation> m_broken;
};

/// The rules of layer classes and embedding tables.
void checkClasses(const Scenario& scenario, RuleReport& report);

/// The rules of fine-tuning and inference.
void checkMode(const Scenario& scenario, RuleReport& report);

/// Settings that do nothing in the scenario's mode, or for its model.
void addModeCautions(const Scenario& scenario, Warnings& warnings);

/// The rules of stages that have degrees of their own.
void checkPerStageDegrees(const Scenario& scenario, RuleReport& report);
void addStageCautions(const Scenario& scenario, Warnings& warnings);

/// The rules of profiled layers. Stages of their own are looked up only if they `canBePlaced` on the cluster.
void checkProfiles(const Scenario& scenario, bool canBePlaced, RuleReport& report);
void addProfileCautions(const Scenario& scenario, Warnings& warnings);

} // namespace shardscope
