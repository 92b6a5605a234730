#include "app/compare_tab.h"
#include "app/lesson_page.h"
#include "app/lesson_panel.h"
#include "app/main_window.h"
#include "app/mesh_tab.h"
#include "app/overview_tab.h"
#include "core/scenario/validity.h"
#include "widgets/controls/advice_bar.h"
#include "widgets/controls/headline.h"
#include "widgets/figures/figure_view.h"
#include "widgets/qt_text.h"

#include <QScrollArea>
#include <QStatusBar>

// The window's part in explaining, comparing and teaching.

namespace shardscope {
namespace {

constexpr double presentationScale = 1.35;

} // namespace

void MainWindow::connectGuidance()
{
    connect(m_headline, &Headline::chosen, this, [this](Metric metric) { m_sidePanels.explainTopic(metric); });
    connect(m_overview, &OverviewTab::topicChosen, &m_sidePanels, &SidePanels::explainTopic);

    connect(&m_evaluator, &Evaluator::advised, m_advice, &AdviceBar::setAdvice);
    connect(&m_evaluator.adviceJob(), &LatestJob::cancelled, m_advice, &AdviceBar::clear);
    connect(&m_evaluator.adviceJob(), &LatestJob::failed, m_advice, &AdviceBar::clear);
    connect(m_advice, &AdviceBar::chosen, this,
            [this](const Suggestion& suggestion) { m_document.edit(suggestion.scenario, toQt(suggestion.change)); });

    connect(m_compare, &CompareTab::pinRequested, this, &MainWindow::pin);
    connect(&m_document, &Document::attachmentsChanged, this, &MainWindow::showBaseline);

    LessonPanel* lessons = &m_sidePanels.lessons();
    connect(lessons, &LessonPanel::noted, this, &MainWindow::showNotes);
    connect(&lessons->page(), &LessonPage::sceneSet, this, &MainWindow::showScene);
    connect(&lessons->page(), &LessonPage::finished, &m_document, &Document::leaveLesson);
    connect(&m_sidePanels, &SidePanels::lessonsClosed, &m_document, &Document::leaveLesson);
    connect(&m_document, &Document::lessonLeft, lessons, &LessonPanel::showContents);
    connect(&m_document, &Document::lessonLeft, this, &MainWindow::leaveScene);
}

void MainWindow::pin()
{
    if (m_document.pinScenario())
        statusBar()->showMessage(
            tr("%1 of %2 pins; the Compare tab shows them").arg(m_document.attachments().pins.size()).arg(mostPins),
            5000);
    else
        showFailure(tr("All %1 pins are taken. Unpin one in the Compare tab.").arg(mostPins), {});
}

void MainWindow::showBaseline()
{
    m_baselineJob.abandon();
    const Attachments& attachments = m_document.attachments();
    if (m_beforeScene || !attachments.baseline ||
        !violations(attachments.pins[*attachments.baseline].scenario).empty()) {
        m_headline->setBaseline(m_beforeScene ? std::optional(Headline::Baseline{tr("before"), *m_beforeScene})
                                              : std::nullopt);
        return;
    }
    m_baselineJob.start(tr("Simulating the baseline"), [this, pins = attachments.pins,
                                                        index = attachments.baseline.value_or(0)](LatestJob::Control&) {
        // A lone pin has nothing to be told apart from.
        const Pin pin = namedWith(pins, pins[index].scenario)[index];
        const QString name = pins.size() == 1 && pins.front().name.empty() ? tr("the pin") : toQt(pin.name);
        return [this, name, readings = readingsOf(pin.scenario)] {
            m_headline->setBaseline(Headline::Baseline{name, readings});
        };
    });
}

void MainWindow::showScene(const Scenario& scenario, Focus focus, const std::optional<Readings>& before)
{
    m_document.showLesson(scenario);
    m_beforeScene = before;
    showBaseline();

    FigureView* onOverview = m_overview->prepare(focus);
    showTab(onOverview != nullptr ? Tab::Overview : Tab::Mesh);
    m_mesh->setPlaying(focus == Focus::Playback);
    for (FigureView* view : findChildren<FigureView*>())
        view->setPointedAt(view == (onOverview != nullptr ? onOverview : m_mesh->meshView()));
}

void MainWindow::leaveScene()
{
    m_beforeScene.reset();
    showBaseline();
    for (FigureView* view : findChildren<FigureView*>())
        view->setPointedAt(false);
}

void MainWindow::setPresenting(bool isPresenting)
{
    if (isPresenting)
        m_usualState = windowState();
    setTypeScale(isPresenting ? presentationScale : 1);
    fitToType();
    statusBar()->setVisible(!isPresenting);
    setWindowState(isPresenting ? Qt::WindowFullScreen : m_usualState);
}

void MainWindow::setControlsShown(bool isShown)
{
    m_side->setVisible(isShown);
    centralWidget()->setContentsMargins(isShown ? 0 : 8, 0, 0, 0);
}

} // namespace shardscope
