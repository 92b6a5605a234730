#include "widgets/figures/runs/front_figure.h"
#include "widgets/figures/runs/result_figures.h"
#include "widgets/figures/runs/tradeoff_figure.h"
#include "widgets/figures/step/compare_figure.h"
#include "widgets/figures/step/profile_figure.h"
#include "widgets/figures/step/step_figures.h"
#include "widgets/figures/step/sweep_figure.h"
#include "widgets/report/pages.h"
#include "widgets/report/report.h"
#include "widgets/theme/qt_text.h"

#include <QTextDocument>

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr const char* styleSheet = "h1, h2 { margin-bottom: 4px; } h2 { margin-top: 16px; } p { margin: 4px 0; } "
                                   "table { margin-top: 6px; } th { text-align: left; background: #eef1f5; } "
                                   "td { border-bottom: 1px solid #e3e7ed; }";

using Maker = std::function<std::unique_ptr<Figure>(const FigureFlags&)>;

std::vector<std::pair<std::string_view, Maker>> figuresOf(const ScenarioReport& report)
{
    std::vector<std::pair<std::string_view, Maker>> figures;
    const Result& result = report.evaluation->result;
    for (const StepFigure& kind : stepFigures()) {
        if (kind.isInReport)
            figures.emplace_back(kind.key,
                                 [&](const FigureFlags& flags) { return kind.make(*report.evaluation, flags); });
    }
    figures.emplace_back("tradeoff", [&](const FigureFlags& flags) -> std::unique_ptr<Figure> {
        if (result.serving)
            return gridFigureOf(report.grid, runOf(result));
        auto figure = std::make_unique<TradeoffFigure>();
        figure->setTable(report.grid,
                         choiceIn<Objective>(flags, "--against", speedObjectives).value_or(Objective::Throughput));
        figure->setCurrent(runOf(result));
        return figure;
    });
    if (report.comparison.contenders.size() > 1) {
        figures.emplace_back("compare",
                             [&](const FigureFlags&) { return std::make_unique<CompareFigure>(report.comparison); });
        figures.emplace_back("timelines", [&](const FigureFlags&) { return timelinesFigureOf(report.comparison); });
    }
    if (report.sweep)
        figures.emplace_back("sweep", [&](const FigureFlags& flags) {
            return std::make_unique<SweepFigure>(report.sweep, sweepRequestOf(flags).result);
        });
    for (const auto& [kind, found] : report.results)
        figures.emplace_back(keyOf(kind), [data = found](const FigureFlags&) { return figureOf(data); });
    if (!result.scenario.model.profiles.empty()) {
        figures.emplace_back("profile", [&](const FigureFlags&) {
            auto figure = std::make_unique<ProfileFigure>();
            figure->setCell(std::make_shared<const Model>(result.scenario.model), 0);
            return figure;
        });
    }
    return figures;
}

void addFigure(Pages& pages, const Maker& make, FigureFlags flags)
{
    const std::unique_ptr<Figure> figure = make(flags);
    if (figure->isEmpty())
        return;
    for (const char* flag : {"--legend", "--no-title"})
        flags.erase(flag);
    constexpr QRectF body = Pages::body;
    const double usual = Pages::heightOf(*figure);
    // Where it can be done, three go on a page.
    const double third = (body.height() - 2 * Pages::gap) / 3 - 1;
    const double height = std::min(usual, usual < 1.2 * third ? third : body.height());
    pages.addFigure(*figure, std::move(flags), height);
}

} // namespace

Warnings exportReport(const ScenarioReport& report, const std::filesystem::path& path)
{
    Warnings warnings;
    Pages pages(toQt(describeModelAndCluster(report.evaluation->result.scenario)));
    QTextDocument text;
    Pages::prepare(text);
    text.setDefaultStyleSheet(styleSheet);
    text.setHtml(htmlOf(report));
    pages.addText(text);
    for (const auto& [kind, make] : figuresOf(report)) {
        try {
            addFigure(pages, make, report.attachments.flagsOf(kind));
        } catch (const InputError& error) {
            warnings.push_back(
                fmt::format("the {} figure is drawn without its saved settings: {}", kind, error.what()));
            addFigure(pages, make, {});
        }
    }
    std::move(pages).save(path);
    return warnings;
}

} // namespace shardscope
