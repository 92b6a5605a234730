#pragma once

#include "core/base/input_error.h"
#include "core/open/request.h"
#include "core/runs/run_table.h"

#include <map>
#include <stop_token>

namespace shardscope {

/// The request for one of several models. A sequence that is stated for all of them does not apply to a model that has
/// none.
Request forModel(Request request, const Model& model);

/// Makes scenarios of rows from any table. The request's model serves for the rows of its name and for those whose own
/// is no preset; if the rows have only one model, for all.
class RowScenarios {
public:
    RowScenarios(Request request, const RunTable& table, const Rows& rows);

    /// It may break a rule. Throws InputError if the row's model or cluster cannot be named.
    Scenario scenarioOf(const Run& run);

private:
    Model modelOf(const Run& run) const;
    /// Its base has all but the row's own degrees and options.
    Request requestFor(const Run& run) const;

    Request m_request;
    bool m_hasOneModel;
    std::map<std::pair<std::string, const RunSource*>, Request> m_requests;
};

/// A failed run, with the reason in `notes`, if the strategy breaks a rule or has another number of micro-batches.
Run runAsStated(const Scenario& scenario, int microBatches, Warnings& notes);

/// Simulates each of the rows.
RunTable rerun(const RunTable& table, const Rows& rows, const Request& request, Warnings& notes,
               const std::stop_token& stop = {});

} // namespace shardscope
