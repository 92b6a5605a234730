#include "app/tabs/accuracy_tab.h"

#include "core/formats/tables/run_csv.h"
#include "core/open/predict.h"
#include "widgets/controls/controls.h"
#include "widgets/controls/panes.h"
#include "widgets/figures/runs/accuracy_figure.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/theme/qt_text.h"

#include <QGridLayout>

namespace shardscope {

AccuracyTab::AccuracyTab(QWidget* parent) : QWidget(parent), m_summary(paragraph("accuracySummary", "muted"))
{
    QBoxLayout* figures = hbox({});
    for (const Measure quantity : recordedMeasures) {
        m_views[quantity] = new ResultView(
            QStringLiteral("accuracy-") + toQt(keyOf(quantity)),
            tr("Each marker is a real run; on the dashed line the prediction is exact. Point at one for its "
               "figures."));
        m_views[quantity]->showPlaceholder(toQt(labelOf(quantity)), tr("Nothing is measured"));
        figures->addWidget(m_views[quantity]);
    }
    arrange(this, vbox({m_summary, {figures, 1}}), {0, 6, 0, 0});
    connect(&m_job, &LatestJob::failed, m_summary, &QLabel::setText);
    connect(&m_job, &LatestJob::cancelled, this, [this] {
        m_summary->setText(tr("The comparison was cancelled."));
        m_hasTable = false;
    });
}

void AccuracyTab::showEvent(QShowEvent*)
{
    if (!m_hasTable)
        compareWith(publishedRuns());
}

void AccuracyTab::compareWith(MeasuredTable table)
{
    m_hasTable = true;
    m_summary->setText(tr("Simulating %1…").arg(toQt(table.name)));
    m_job.start(tr("Simulating measured runs"), [this, runs = std::move(table)](LatestJob::Control& control) {
        Warnings notes;
        Predictions predictions = predict(runs, notes, RunScenarios(), control.progress());
        return [this, notes, runs, predictions = std::move(predictions)] {
            display(runs, predictions);
            if (!notes.empty())
                Q_EMIT noted(notes);
        };
    });
}

void AccuracyTab::display(const MeasuredTable& table, const Predictions& predictions)
{
    QStringList sources;
    for (const SourceErrors& source : scoreOf(table.runs, predictions).sources)
        sources << toQt(source.source);
    QString text = tr("%1 of %2, each with the presets for its GPU and its software.")
                       .arg(toQt(formatCount(std::ssize(table.runs), "run")), toQt(table.name));
    if (!sources.join(QString()).isEmpty())
        text += tr(" Sources: %1.").arg(sources.mid(0, 20).join(QStringLiteral(", ")));
    if (table.name == publishedRunsName)
        text += tr(" The presets were fitted to these, so expect about twice the error elsewhere. Open a table of your "
                   "own runs to compare those.");
    m_summary->setText(text);
    for (const Measure quantity : recordedMeasures) {
        m_views[quantity]->setFigure(std::make_unique<AccuracyFigure>(
            std::make_shared<const Agreement>(agreementOf(table, predictions, quantity))));
        m_views[quantity]->figure().setPlaceholder(tr("Nothing is measured"));
        m_views[quantity]->setOrigin(
            {.kind = "accuracy",
             .flags = {{"--quantity", std::string(keyOf(quantity))}},
             .files = table.name == publishedRunsName ? std::vector<std::string>() : std::vector{table.name},
             .hasCommand = true});
    }
}

} // namespace shardscope
