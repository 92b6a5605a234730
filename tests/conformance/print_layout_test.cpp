#include "app/commands/plot/plot.h"
#include "core/base/ranges.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "widgets/export/exported_figure.h"
#include "widgets/figures/step/step_figures.h"

#include <QTest>

namespace shardscope::test {
namespace {

using Symbol = LegendEntry::Symbol;

/// "timeline a.json --pp 4", in which @ stands for the folder of reference data.
Arguments argumentsOf(const QString& command)
{
    Arguments arguments;
    const QStringList words = QString(command).replace('@', referenceData().c_str()).split(' ');
    for (auto word = words.begin(); word != words.end(); ++word) {
        if (word->startsWith("--") && word + 1 != words.end()) {
            arguments.flags[word->toStdString()] = (word + 1)->toStdString();
            ++word;
        } else {
            arguments.operands.push_back(word->toStdString());
        }
    }
    return arguments;
}

QStringList faultsOfText(ExportedFigure& print, const Sketch& drawn)
{
    // Letters may touch by less than the width of a hairline.
    constexpr QMarginsF slack(0.3, 0.3, 0.3, 0.3);
    const QRectF page({}, print.size() / print.scale());
    QStringList faults;
    for (const Sketch::Text& text : drawn.texts) {
        const QRectF ink = text.ink.marginsRemoved(slack);
        if (!page.contains(ink.center()) || !page.contains(ink.topLeft()) || !page.contains(ink.bottomRight()))
            faults << "off the page: " + text.text;
        if (text.pixels * print.scale() * pointsPerInch / pixelsPerInch < 5)
            faults << "under 5 pt: " + text.text;
        for (const Sketch::Text& other : std::span(drawn.texts.data(), &text)) {
            if (ink.intersects(other.ink.marginsRemoved(slack)))
                faults << QStringLiteral("overlap: %1 and %2").arg(other.text, text.text);
        }
    }
    return faults;
}

QStringList faultsOfLegend(ExportedFigure& print, const Sketch& drawn)
{
    const std::unique_ptr<Sketch> data = print.sketch(Sketch::Keeps::Data);
    std::vector<Series> series;
    for (const Sketch::Panel& panel : data->panels)
        append(series, panel.series);
    QStringList faults;
    for (const auto& [entry, place] : data->legend) {
        const auto isOfIt = [&entry](const Series& one) {
            return one.role == entry.label || one.look.label.contains(entry.label, Qt::CaseInsensitive);
        };
        const auto hasItsColor = [&](const Sketch::Shape& shape) {
            return !place.intersects(shape.points.boundingRect().adjusted(0, 0, 0.1, 0.1)) &&
                   (shape.fill.rgb() == entry.color.rgb() || shape.stroke.rgb() == entry.color.rgb());
        };
        if (!isAnyOf(entry.symbol, {Symbol::None, Symbol::Heading}) && std::ranges::none_of(series, isOfIt) &&
            std::ranges::none_of(drawn.shapes, hasItsColor))
            faults << "listed but not drawn: " + entry.label;
    }
    if (std::ranges::any_of(drawn.shapes, [](const Sketch::Shape& shape) {
            return shape.stroke.isValid() && shape.isDashed && shape.fill.isValid();
        }))
        faults << "a dashed line is filled";
    for (const Series& one : series) {
        const auto* listed = firstWhere(data->legend, [&](const Sketch::LegendPart& part) {
            return one.look.label == part.entry.label || one.look.label.startsWith(part.entry.label + ", ");
        });
        const bool isUnnamed = one.look.label.isEmpty() || std::ranges::none_of(series, [&](const Series& other) {
                                   return other.look.color != one.look.color && other.look.symbol == one.look.symbol;
                               });
        // A part of a bar that is too thin to see has no entry.
        const bool isTooThin =
            one.isStacked() && std::ranges::max(one.values, {}, &QPointF::y).y() < 0.01 * std::ranges::max(one.bases);
        if (listed == nullptr && !isUnnamed && !isTooThin)
            faults << "drawn but not listed: " + one.look.label;
        if (listed != nullptr && one.look.label == listed->entry.label &&
            (one.look.color != listed->entry.color || one.look.hatch != listed->entry.hatch))
            faults << "drawn in another look: " + one.look.label;
    }
    return faults;
}

QStringList commands()
{
    const QString plan = " --model gpt3-13b --tp 2 --pp 4 --microbatches 8";
    const QString experts = " --model mixtral-8x7b --dp 8 --ep 8 --pp 4 --zero 1 --global-batch 64";
    const QString budget = " --global-batch 256 --tokens 1T --days 30";
    QStringList all{"timelines --pin schedule=gpipe,1f1b,interleaved,zb-h1" + plan,
                    "timeline --color-by pass" + plan,
                    "timeline --critical-path true --x-range 100..200" + plan,
                    "compare --pin schedule=gpipe,1f1b,interleaved,zb-h1" + plan,
                    "sweep --vary schedule --result memory" + plan,
                    "sweep --vary micro_batch --pin schedule=1f1b,zb-h1 --labels all" + plan,
                    "schedule --pass-times 1,1,1 --pin schedule=1f1b,dualpipe-v",
                    "clusters --model llama-3.1-8b --clusters dgx-h100,dgx-b200 --gpu-counts 32..128" + budget,
                    "degrees --model llama-3.1-70b --gpus 64 --global-batch 64",
                    "tradeoff --model llama-3.1-70b --gpus 64 --global-batch 64",
                    "search --model llama-3.1-8b --gpus 16 --global-batch 64",
                    "search --model llama-3.1-70b --gpus 8 --max-per-token 30ms --max-first-token 1s",
                    "tradeoff --model qwen3-235b-a22b --cluster dgx-h200 --gpus 16 --concurrency 64",
                    "timeline --model llama-3.1-70b --tp 2 --pp 2 --concurrency 32",
                    "memory --model llama-3.1-70b --tp 2 --pp 2 --concurrency 32",
                    "tradeoff @/distir/euromlsys21_grid_search_results.csv",
                    "speedup @/distir/euromlsys21_grid_search_results.csv",
                    "accuracy @/measured/runs.csv",
                    "scaling @/papaya",
                    "scaling --model gpt3-xl --gpus 1..16 --y-scale linear",
                    "batch @/papaya/GPT",
                    "profile @/metis/profiles_a100",
                    "timeline @/cases/traces/deepseek-all-to-all.json",
                    "workers @/stragglers/timeline-SE.json.gz",
                    "breakdown @/madmax/streams/dlrm_a_fsdp128.json",
                    "calibration @/cases/nccl/all_reduce-no-first-line.log --cluster dgx-h100"};
    for (const StepFigure& kind : stepFigures())
        all << QString::fromUtf8(kind.key) + plan << QString::fromUtf8(kind.key) + experts;
    return all;
}

class PrintLayoutTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// A study draws the figures of the other kinds.
    void everyKindIsTried()
    {
        for (const PlotKind& kind : plotKinds())
            QVERIFY2(kind.isWindow() || kind.key == "study" ||
                         !commands().filter(QRegularExpression('^' + QString::fromUtf8(kind.key) + ' ')).isEmpty(),
                     std::string(kind.key).c_str());
    }

    void atOneColumnEveryPassHasItsNumber()
    {
        const Arguments arguments = argumentsOf(commands().front() + " --size one-column --palette grey");
        Warnings warnings;
        ExportedFigure print(*plotKindNamed(JsonNode::ofFlag({}, "timelines")).draw({}, arguments, warnings).figure,
                             arguments.flags);
        // On 4 stages a micro-batch has 2 passes under GPipe and under 1F1B, 4 when interleaved and 3 under ZB-H1.
        QCOMPARE(std::ranges::count(print.sketch(Sketch::Keeps::Shapes)->texts, "7", &Sketch::Text::text),
                 4 * (2 + 2 + 4 + 3));
    }

    void everyFigureIsFitToPrint_data()
    {
        QTest::addColumn<QString>("command");
        for (const QString& command : commands())
            QTest::newRow(qPrintable(command)) << command;
    }

    void everyFigureIsFitToPrint()
    {
        QFETCH(const QString, command);
        const Arguments arguments = argumentsOf(command);
        Warnings warnings;
        const Drawing drawing = plotKindNamed(JsonNode::ofFlag({}, arguments.operands.front()))
                                    .draw(plotInputsFrom(arguments), arguments, warnings);
        QStringList faults;
        for (const SizePreset& preset : sizePresets) {
            for (const Palette palette : allOf<Palette>()) {
                FigureFlags flags = arguments.flags;
                flags["--size"] = preset.name.key;
                flags["--palette"] = keyOf(palette);
                ExportedFigure print(*drawing.figure, flags);
                const std::unique_ptr<Sketch> drawn = print.sketch(Sketch::Keeps::Shapes);
                QVERIFY(drawn->texts.size() > 3);
                QVERIFY(print.size().height() <= 9 * pixelsPerInch);
                for (const QString& fault : faultsOfText(print, *drawn) + faultsOfLegend(print, *drawn))
                    faults << QStringLiteral("%1: %2").arg(QString::fromUtf8(preset.name.key), fault);
            }
        }
        faults.removeDuplicates();
        QVERIFY2(faults.isEmpty(), qPrintable(faults.mid(0, 8).join("; ")));
    }
};

SHARDSCOPE_SUITE(PrintLayoutTest)

} // namespace
} // namespace shardscope::test

#include "print_layout_test.moc"
