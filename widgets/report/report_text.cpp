#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/settings/knobs.h"
#include "core/step/verdict.h"
#include "widgets/report/report.h"
#include "widgets/theme/qt_text.h"

#include <QStringList>

namespace shardscope {
namespace {

QString element(const char* tag, std::string_view text)
{
    return QStringLiteral("<%1>%2</%1>").arg(tag, toQt(text).toHtmlEscaped());
}

QString htmlOf(const TextRows& rows)
{
    return htmlTableOf(rows, QStringLiteral("width='100%' cellspacing=0 cellpadding=3"));
}

TextRows headlineOf(const Readings& readings)
{
    TextRows rows(2);
    for (const Metric metric : allOf<Metric>()) {
        if (!readings.has(metric))
            continue;
        rows[0].emplace_back(metric == Metric::Throughput ? readings.throughputUnit : labelOf(metric));
        rows[1].push_back(formatMetric(metric, readings.values[metric]));
    }
    return rows;
}

/// Those that can have an effect, two to a row. Those of the cluster and the stack are many, so their names stand for
/// them.
TextRows settingsOf(const Scenario& scenario)
{
    TextRows rows{{"Setting", "Value", "Setting", "Value"}};
    for (const auto& [key, label, section, text] : factsOf(scenario)) {
        const bool isName = key == keyOf(section) || key == "gpus";
        if (text.empty() || (section != KnobSection::Strategy && section != KnobSection::Workload && !isName))
            continue;
        if (const Setting* setting = settingNamed(key);
            setting != nullptr && !isName && !(setting->existsIn(scenario) && setting->appliesTo(scenario)))
            continue;
        if (rows.back().size() == rows.front().size())
            rows.emplace_back();
        rows.back().insert(rows.back().end(), {label, text});
    }
    return rows;
}

TextRows differencesOf(const Comparison& comparison)
{
    TextRows rows{{""}};
    for (const Contender& contender : comparison.contenders)
        rows.front().push_back(contender.name);
    for (ComparisonRow& row : tableOf(comparison)) {
        row.cells.insert(row.cells.begin(), row.label);
        rows.push_back(std::move(row.cells));
    }
    return rows;
}

} // namespace

QString htmlOf(const ScenarioReport& report)
{
    const Result& result = report.evaluation->result;
    const Scenario& scenario = result.scenario;
    QString html = element("h1", describeModelAndCluster(scenario)) + element("p", describeInFull(result)) +
                   htmlOf(headlineOf(report.evaluation->readings));

    html += element("h2", "Verdict") + element("p", verdictOn(result, report.evaluation->bars));
    for (const std::string& caution : cautions(scenario))
        html += element("p", "Note: " + caution + '.');
    if (const std::string unchecked = describeUnchecked(scenario); !unchecked.empty())
        html += element("p", unchecked);
    TextRows advice{{"The best single changes", "Effect"}};
    for (const Suggestion& suggestion : report.advice.suggestions)
        advice.push_back({suggestion.change, suggestion.effect});
    html += advice.size() > 1 ? htmlOf(advice) : element("p", report.advice.whyNone);

    html += element("h2", "Scenario") + htmlOf(settingsOf(scenario));
    if (report.comparison.contenders.size() > 1)
        html += element("h2", "Pinned strategies") + htmlOf(differencesOf(report.comparison));
    for (const std::string& note : report.notes)
        html += element("p", note);
    return html;
}

} // namespace shardscope
