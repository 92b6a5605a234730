#include "core/syntax/text_file.h"
#include "widgets/export/export.h"
#include "widgets/figures/runs/result_figures.h"
#include "widgets/figures/runs/tradeoff_figure.h"
#include "widgets/figures/step/compare_figure.h"
#include "widgets/figures/step/profile_figure.h"
#include "widgets/figures/step/step_figures.h"
#include "widgets/figures/step/sweep_figure.h"
#include "widgets/report/report.h"
#include "widgets/theme/qt_text.h"

#include <QAbstractTextDocumentLayout>
#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QTextBlock>
#include <QTextDocument>

#include <fmt/core.h>

#include <shardscope/version.h>

namespace shardscope {
namespace {

constexpr QSizeF page(794, 1123);
constexpr QRectF body(56, 52, 682, 1005);
constexpr double gap = 18;
constexpr double figurePoints = 7;

constexpr const char* styleSheet = "h1, h2 { margin-bottom: 4px; } h2 { margin-top: 16px; } p { margin: 4px 0; } "
                                   "table { margin-top: 6px; } th { text-align: left; background: #eef1f5; } "
                                   "td { border-bottom: 1px solid #e3e7ed; }";

using Maker = std::function<std::unique_ptr<Figure>(const FigureFlags&)>;

std::vector<std::pair<std::string_view, Maker>> figuresOf(const ScenarioReport& report)
{
    std::vector<std::pair<std::string_view, Maker>> figures;
    const Result& result = report.evaluation->result;
    for (const StepFigure& kind : stepFigures())
        figures.emplace_back(kind.key, [&](const FigureFlags& flags) { return kind.make(*report.evaluation, flags); });
    figures.emplace_back("tradeoff", [&](const FigureFlags& flags) {
        auto figure = std::make_unique<TradeoffFigure>();
        figure->setTable(report.grid, choiceIn<Objective>(flags, "--against", 2).value_or(Objective::Throughput));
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

/// Fills pages from the top down.
class Pages {
public:
    explicit Pages(QPdfWriter& pdf) : m_pdf(pdf), m_painter(&pdf) { paintFooter(); }

    void addText(const QString& html)
    {
        QTextDocument text;
        text.setDefaultFont(exportTheme({}).font(11));
        text.setDefaultStyleSheet(styleSheet);
        text.setDocumentMargin(0);
        text.setUseDesignMetrics(true);
        text.setHtml(html);
        text.setPageSize(body.size());
        QAbstractTextDocumentLayout::PaintContext context;
        context.palette.setColor(QPalette::Text, lightTheme().text);
        for (int index = 0; index < text.pageCount(); ++index) {
            if (index > 0)
                turn();
            context.clip = QRectF(QPointF(0, index * body.height()), body.size());
            m_painter.save();
            m_painter.translate(body.topLeft() - context.clip.topLeft());
            m_painter.setClipRect(context.clip);
            text.documentLayout()->draw(&m_painter, context);
            m_painter.restore();
        }
        const double end = text.documentLayout()->blockBoundingRect(text.lastBlock()).bottom();
        m_top = body.top() + end - (text.pageCount() - 1) * body.height() + gap;
    }

    void addFigure(ExportedFigure& print)
    {
        if (m_top + print.size().height() > body.bottom() && m_top > body.top())
            turn();
        m_painter.save();
        m_painter.translate(body.left(), m_top);
        print.paint(m_painter);
        m_painter.restore();
        m_top += print.size().height() + gap;
    }

private:
    void turn()
    {
        m_pdf.newPage();
        m_top = body.top();
        paintFooter();
    }

    void paintFooter()
    {
        const QRectF line(body.left(), body.bottom() + gap, body.width(), gap);
        m_painter.setFont(exportTheme({}).font(9));
        m_painter.setPen(lightTheme().muted);
        m_painter.drawText(line, Qt::AlignLeft, QStringLiteral("Simulated by ") + toQt(programName()));
        m_painter.drawText(line, Qt::AlignRight, QString::number(++m_count));
    }

    QPdfWriter& m_pdf;
    QPainter m_painter;
    double m_top = body.top();
    int m_count = 0;
};

void addFigure(Pages& pages, const Maker& make, FigureFlags flags)
{
    const std::unique_ptr<Figure> figure = make(flags);
    if (figure->isEmpty())
        return;
    for (const char* flag : {"--legend", "--no-title"})
        flags.erase(flag);
    const double scale = figurePoints / screenFontPoints;
    const double usual =
        scale * std::min<double>(figure->exportSize().height(), figure->exportHeightAt(body.width() / scale));
    // Where it can be done, three go on a page.
    const double third = (body.height() - 2 * gap) / 3 - 1;
    const double height = std::min(usual, usual < 1.2 * third ? third : body.height());
    flags["--size"] = fmt::format("{}x{:.0f}", body.width(), height);
    flags["--font-size"] = fmt::format("{}", figurePoints);
    ExportedFigure print(*figure, flags);
    pages.addFigure(print);
}

} // namespace

Warnings exportReport(const ScenarioReport& report, const std::filesystem::path& path)
{
    Warnings warnings;
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    {
        QPdfWriter pdf(&buffer);
        setUpPdf(pdf, page, toQt(describeModelAndCluster(report.evaluation->result.scenario)));
        Pages pages(pdf);
        pages.addText(htmlOf(report));
        for (const auto& [kind, make] : figuresOf(report)) {
            try {
                addFigure(pages, make, report.attachments.flagsOf(kind));
            } catch (const InputError& error) {
                warnings.push_back(
                    fmt::format("the {} figure is drawn without its saved settings: {}", kind, error.what()));
                addFigure(pages, make, {});
            }
        }
    }
    writeAtomically(path, std::string_view(buffer.data().constData(), buffer.data().size()));
    return warnings;
}

} // namespace shardscope
