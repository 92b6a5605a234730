#include "app/tabs/tensors_tab.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/figures/step/memory_over_time_figure.h"
#include "widgets/figures/step/step_figures.h"
#include "widgets/figures/teaching/collective_figure.h"
#include "widgets/figures/teaching/sharding_figure.h"
#include "widgets/figures/teaching/stepped_view.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

#include <QSpinBox>

namespace shardscope {
namespace {

constexpr std::chrono::milliseconds timeOfFrame(1600);

/// The part of the layer's pass that an operation lies in, with a margin.
Interval surroundingsOf(const Sharding& sharding, const ShardingStep& step)
{
    Interval whole = step.time;
    for (const ShardingStep& other : sharding.steps) {
        if (!step.isAside && !other.isAside && (other.role == Role::Forward) == (step.role == Role::Forward))
            whole = {std::min(whole.start, other.time.start), std::max(whole.end, other.time.end)};
    }
    const Duration margin = (whole.end - whole.start) / (step.isAside ? 1 : 8) + Duration(1);
    return {whole.start - margin, whole.end + margin};
}

/// Without the count of frames, which changes as a knob turns.
QString nameOfFrame(const SteppedFigure& figure, int frame)
{
    const auto* layer = dynamic_cast<const ShardingFigure*>(&figure);
    return layer != nullptr ? toQt(layer->sharding()->steps[frame].title()) : QString::number(frame);
}

} // namespace

TensorsTab::TensorsTab(QWidget* parent)
    : QWidget(parent),
      m_subjects(new QButtonGroup(this)),
      m_layer(described(new QSpinBox, "shownLayer", tr("Layer"), tr("The layer to show, counted from 0"))),
      m_collective(comboBox("shownCollective", tr("Collective"),
                            tr("The plan's longest one of this kind, or an example if it has none"),
                            namesOf(CollectiveKind()))),
      m_previous(makeButton("previousFrame", tr("Step back"), tr("One operation or round back (Left)"))),
      m_play(makeButton("playFrames", tr("Play"), tr("Go through them one after the other"))),
      m_next(makeButton("nextFrame", tr("Step on"), tr("One operation or round on (Right)"))),
      m_view(new SteppedView(QStringLiteral("sharding"),
                             tr("Left and Right go through the operations or the rounds, and so does a click on the "
                                "strip. Point at a block for its shape and its bytes."),
                             std::make_unique<ShardingFigure>())),
      m_timeline(new TimelineView),
      m_course(new ResultView(QStringLiteral("memory-time"), tr("The memory of the stage that holds the layer")))
{
    setObjectName(QStringLiteral("tensorsTab"));
    m_layer->setPrefix(tr("Layer "));
    m_layer->setKeyboardTracking(false);
    m_timeline->setColouring(Colouring::ByKind);
    m_timeline->setLanes(LanesShown::All);
    m_timeline->figure().knowCauses();
    m_timeline->figure().setPlaceholder(tr("Choose a valid strategy to see this."));
    m_timeline->showsScenario();
    m_course->showsScenario();

    QLayout* bar = hbox(
        {viewButton(*m_subjects, "showSharding", tr("Sharding"), tr("How one layer's tensors are cut over the GPUs")),
         viewButton(*m_subjects, "showCollective", tr("Collective"), tr("What the GPUs send each other")), m_layer,
         m_collective, spareRoom, m_previous, m_play, m_next});
    QSplitter* lower = divide(new QSplitter, "tensorsLower", {{m_timeline, 62}, {m_course, 38}});
    arrange(this, vbox({bar, {divide(new QSplitter(Qt::Vertical), "tensors", {{m_view, 70}, {lower, 30}}), 1}}, 4));
    connectControls();
}

void TensorsTab::connectControls()
{
    connect(m_subjects, &QButtonGroup::idClicked, this,
            [this](int id) { showExhibit({id == 0 ? Focus::Sharding : Focus::Collective}); });
    connect(m_layer, &QSpinBox::valueChanged, this, [this](int layer) { choose("--layer", std::to_string(layer)); });
    connect(m_collective, &QComboBox::activated, this, [this](int kind) {
        m_frameName.clear();
        choose("--collective", std::string(keyOf(static_cast<CollectiveKind>(kind))));
    });
    connect(m_previous, &QPushButton::clicked, this, [this] { stepBy(-1); });
    connect(m_next, &QPushButton::clicked, this, [this] { stepBy(1); });
    connect(m_play, &QPushButton::clicked, this, [this] { setPlaying(!m_playback.isActive()); });
    connect(&m_playback, &QTimer::timeout, this, [this] { setPlaying(stepBy(1)); });
    connect(m_view, &SteppedView::frameChanged, this, &TensorsTab::followFrame);
}

void TensorsTab::setEvaluation(std::shared_ptr<const Evaluation> evaluation)
{
    m_evaluation = std::move(evaluation);
    refresh();
}

FigureView* TensorsTab::showExhibit(const Exhibit& exhibit)
{
    setPlaying(false);
    m_exhibit = exhibit;
    m_frameName.clear();
    refresh();
    return m_view;
}

void TensorsTab::choose(const std::string& flag, const std::string& value)
{
    std::erase_if(m_exhibit.flags, [](const auto& own) { return own.first != "--ranks"; });
    m_exhibit.flags[flag] = value;
    refresh();
}

bool TensorsTab::stepBy(int frames)
{
    return m_view->showFrame(m_view->figure().frame() + frames);
}

void TensorsTab::setPlaying(bool isPlaying)
{
    if (isPlaying && !m_playback.isActive() && !m_next->isEnabled())
        m_view->showFrame(0);
    if (isPlaying)
        m_playback.start(timeOfFrame);
    else
        m_playback.stop();
    m_play->setText(isPlaying ? tr("Pause") : tr("Play"));
}

void TensorsTab::showEvent(QShowEvent* /*event*/)
{
    if (m_isStale)
        refresh();
}

void TensorsTab::hideEvent(QHideEvent* /*event*/)
{
    setPlaying(false);
}

std::unique_ptr<SteppedFigure> TensorsTab::makeFigure()
{
    QString reason = tr("Choose a valid strategy to see this.");
    try {
        if (m_evaluation && showsCollective())
            return collectiveFigureOf(m_evaluation->result, m_exhibit.flags);
        if (m_evaluation)
            return shardingFigureOf(m_evaluation->result, m_exhibit.flags);
    } catch (const InputError& error) {
        reason = toQt(error.what());
    }
    auto empty = std::make_unique<ShardingFigure>();
    empty->setPlaceholder(reason);
    return empty;
}

void TensorsTab::refresh()
{
    m_isStale = !isVisible();
    if (m_isStale)
        return;
    std::unique_ptr<SteppedFigure> figure = makeFigure();
    // What the flags named may have gone with the turn of a knob.
    if (figure->isEmpty() && m_evaluation && !m_exhibit.flags.empty()) {
        m_exhibit.flags.clear();
        figure = makeFigure();
    }
    for (int frame = 0; frame < figure->frameCount(); ++frame) {
        if (nameOfFrame(*figure, frame) == m_frameName) {
            figure->setFrame(frame);
            break;
        }
    }
    m_timeline->setTimeline(m_evaluation ? m_evaluation->timeline : nullptr,
                            m_evaluation ? toQt(captionOf(m_evaluation->result)) : QString());
    if (m_evaluation) {
        const Result& result = m_evaluation->result;
        const auto* layer = dynamic_cast<const ShardingFigure*>(figure.get());
        const StageSummary& device = layer != nullptr && layer->sharding() ? result.devices[layer->sharding()->device]
                                                                           : result.stages[result.tightestStage()];
        m_course->setFigure(
            std::make_unique<MemoryOverTimeFigure>(std::make_shared<const MemoryOverTime>(result, device)));
        m_course->showsScenario({{"--stage", device.label}});
    } else {
        m_course->showPlaceholder(tr("Memory over the step"), tr("Choose a valid strategy to see this."));
    }
    m_view->setOrigin({std::string(traitsOf(m_exhibit.focus).figure), m_exhibit.flags, {}, true, true});
    const QString wanted = m_frameName;
    m_view->setFigure(std::move(figure));
    m_frameName = wanted;
    showControls();
}

void TensorsTab::showControls()
{
    m_subjects->button(showsCollective() ? 1 : 0)->setChecked(true);
    m_layer->setVisible(!showsCollective());
    m_collective->setVisible(showsCollective());
    m_play->setEnabled(!m_view->figure().isEmpty());
    if (const auto* figure = dynamic_cast<const CollectiveFigure*>(&m_view->figure()))
        m_collective->setCurrentIndex(static_cast<int>(figure->play()->kind));
    if (const auto* figure = dynamic_cast<const ShardingFigure*>(&m_view->figure());
        figure != nullptr && figure->sharding()) {
        const QSignalBlocker quiet(m_layer);
        m_layer->setMaximum(layerCount(m_evaluation->result.scenario.model) - 1);
        m_layer->setValue(figure->sharding()->layer);
    }
}

void TensorsTab::followFrame()
{
    const SteppedFigure& figure = m_view->figure();
    m_previous->setEnabled(figure.frame() > 0);
    m_next->setEnabled(figure.frame() + 1 < figure.frameCount());
    m_timeline->figure().setCursor(std::nullopt);
    if (figure.isEmpty())
        return;
    m_frameName = nameOfFrame(figure, figure.frame());
    if (const auto* layer = dynamic_cast<const ShardingFigure*>(&figure))
        followOperation(*layer->sharding(), figure.frame());
}

void TensorsTab::followOperation(const Sharding& sharding, int step)
{
    const Interval time = sharding.steps[step].time;
    const Duration middle = time.start + (time.end - time.start) / 2;
    m_timeline->figure().setCursor(middle);
    m_timeline->showTime(surroundingsOf(sharding, sharding.steps[step]));
    dynamic_cast<MemoryOverTimeFigure&>(m_course->figure()).setCursor(middle);
    m_timeline->update();
    m_course->update();
}

} // namespace shardscope
