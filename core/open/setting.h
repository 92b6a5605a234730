#pragma once

#include "core/base/input_error.h"
#include "core/runs/run_table.h"
#include "core/scenario/calibration.h"

#include <atomic>
#include <map>

namespace shardscope {

/// What runs are simulated on, as far as someone has said. The rest comes from the runs themselves, or is the default.
struct Setting {
    std::optional<Model> model{};
    std::optional<Cluster> cluster{};
    std::optional<Stack> stack{};
    std::optional<Calibration> calibration{};
    bool isAsInDistir = false;

    std::optional<Strategy> strategy{};
    std::optional<Workload> workload{};
    std::vector<std::function<void(Scenario&)>> changes{}; ///< made last, in order
};

Setting settingOf(const Scenario& scenario);

/// Its cluster has the size that the strategy needs, if it can be scaled.
Scenario scenarioFor(const Setting& setting, const Model& model);

/// Makes scenarios of rows from any table. The setting's model serves for the rows of its name and for those whose own
/// is no preset; if the rows have only one model, for all.
class RowScenarios {
public:
    RowScenarios(Setting setting, const RunTable& table, const Rows& rows);

    /// It may break a rule. Throws InputError if the row's model or cluster cannot be named.
    Scenario scenarioOf(const Run& run);

private:
    Model modelOf(const Run& run) const;
    Scenario baseFor(const Run& run) const;

    Setting m_setting;
    bool m_hasOneModel;
    std::map<std::pair<std::string, const RunSource*>, Scenario> m_bases;
};

/// A failed run, with the reason in `notes`, if the strategy breaks a rule or has another number of micro-batches.
Run runAsStated(const Scenario& scenario, int microBatches, Warnings& notes);

/// Simulates each of the rows.
RunTable rerun(const RunTable& table, const Rows& rows, const Setting& setting, Warnings& notes,
               const std::atomic<bool>* stop = nullptr);

} // namespace shardscope
