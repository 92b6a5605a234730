#include "core/runs/serving_score.h"

#include "core/base/statistics.h"

#include <cmath>
#include <map>

namespace shardscope {

namespace {

double meanOf(std::span<const double> values)
{
    return sumOf(values, std::identity()) / static_cast<double>(values.size());
}

} // namespace

ServingScore servingScoreOf(std::span<const MeasuredRun> runs, const Predictions& predictions)
{
    using Samples = EnumArray<ServedFigure, std::vector<double>>;
    std::map<std::string, std::pair<int, Samples>> bySource;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        auto& [count, samples] = bySource[runs[index].source];
        const std::optional<Prediction>& predicted = predictions[index];
        ++count;
        for (const ServedFigure figure : allOf<ServedFigure>()) {
            if (const std::optional<double> measured = runs[index].served[figure])
                samples[figure].push_back(predicted ? std::abs(predicted->served[figure] / *measured - 1) : 1);
        }
    }

    ServingScore score;
    for (const auto& [name, source] : bySource)
        score.sources.push_back({name, source.first, {}});
    for (const ServedFigure figure : allOf<ServedFigure>()) {
        std::vector<double> ofSources;
        for (ServingScore::Source& source : score.sources) {
            if (const std::vector<double>& errors = bySource[source.name].second[figure]; !errors.empty())
                source.errors[figure] =
                    ofSources.emplace_back(figure == ServedFigure::FirstToken ? median(errors) : meanOf(errors));
        }
        if (!ofSources.empty())
            score.errors[figure] = meanOf(ofSources);
    }
    return score;
}

} // namespace shardscope
