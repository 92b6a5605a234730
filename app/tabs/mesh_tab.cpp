#include "app/tabs/mesh_tab.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/figures/step/memory_over_time_figure.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

#include <QSlider>

namespace shardscope {
namespace {

constexpr int positions = 2000;

} // namespace

MeshTab::MeshTab(QWidget* parent)
    : QWidget(parent),
      m_play(makeButton("play", tr("Play"), tr("Sweep a cursor through the step; the mesh and the memory follow it"))),
      m_stop(makeButton("stop", tr("Stop"), tr("Put the cursor away, and colour the GPUs by group again"))),
      m_position(described(new QSlider(Qt::Horizontal), "position", tr("Moment"),
                           tr("The moment of the step that is shown. A click on the timeline sets it too."))),
      m_pace(comboBox("pace", tr("Pace"), tr("How long playing one step takes"))),
      m_timeline(new TimelineView),
      m_mesh(new MeshView),
      m_course(new ResultView(QStringLiteral("memory-time"),
                              tr("One stage's memory over the step. Click a stage's name or its bar to choose it."))),
      m_memory(new MemoryView)
{
    setObjectName(QStringLiteral("meshTab"));

    m_timeline->setLanes(LanesShown::Computation);
    m_timeline->figure().knowCauses();
    for (FigureView* view : std::initializer_list<FigureView*>{m_timeline, m_mesh, m_memory}) {
        view->figure().setPlaceholder(tr("Choose a valid strategy to see this."));
        view->showsScenario();
    }

    QSplitter* left = divide(new QSplitter(Qt::Vertical), "meshLeft", {{m_timeline, 35}, {m_mesh, 65}});
    QSplitter* right = divide(new QSplitter(Qt::Vertical), "meshRight", {{m_course, 50}, {m_memory, 50}});
    QSplitter* figures = divide(new QSplitter, "meshColumns", {{left, 68}, {right, 32}});
    arrange(this, vbox({hbox({m_play, m_stop, m_position, m_pace}), {figures, 1}}, 4));
    setUpControls();

    m_playback.setStartValue(0);
    m_playback.setEndValue(positions);
    connect(&m_playback, &QVariantAnimation::valueChanged, this, [this](const QVariant& position) {
        if (m_playback.state() == QAbstractAnimation::Running)
            moveCursorTo(position.toInt());
    });
    connect(&m_playback, &QAbstractAnimation::stateChanged, this, [this](QAbstractAnimation::State state) {
        m_play->setText(state == QAbstractAnimation::Running ? tr("Pause") : tr("Play"));
    });
    connect(m_timeline, &TimelineView::timeChosen, this, [this](Duration time) {
        m_timeline->figure().select(std::nullopt);
        m_playback.stop();
        moveCursorTo(qRound(positions * toSeconds(time) / toSeconds(m_evaluation->timeline->length)));
    });
    connect(m_timeline, &TimelineView::deviceChosen, this, &MeshTab::showDevice);
    connect(m_memory, &MemoryView::partChosen, this, [this](const MemoryPart& part) { showDevice(part.device); });
}

void MeshTab::setUpControls()
{
    m_position->setRange(0, positions);
    m_position->setSingleStep(positions / 200);
    m_position->setPageStep(positions / 10);
    for (const int seconds : {4, 12, 40})
        m_pace->addItem(tr("A step in %1 s").arg(seconds), 1000 * seconds);
    m_pace->setCurrentIndex(1);

    connect(m_play, &QPushButton::clicked, this, &MeshTab::playOrPause);
    connect(m_stop, &QPushButton::clicked, this, &MeshTab::dropCursor);
    connect(m_position, &QSlider::valueChanged, this, [this](int position) {
        m_playback.stop();
        moveCursorTo(position);
    });
    connect(m_pace, &QComboBox::currentIndexChanged, this, [this] {
        if (m_playback.state() != QAbstractAnimation::Running)
            return;
        m_playback.stop();
        playOrPause();
    });
}

FigureView* MeshTab::meshView()
{
    return m_mesh;
}

void MeshTab::setEvaluation(std::shared_ptr<const Evaluation> evaluation)
{
    m_evaluation = std::move(evaluation);
    m_isStale = true;
    if (isVisible())
        refresh();
}

void MeshTab::showEvent(QShowEvent* /*event*/)
{
    if (m_isStale)
        refresh();
}

void MeshTab::hideEvent(QHideEvent* /*event*/)
{
    m_playback.stop();
}

void MeshTab::setPlaying(bool isPlaying)
{
    dropCursor();
    if (isPlaying)
        playOrPause();
}

void MeshTab::playOrPause()
{
    if (m_playback.state() == QAbstractAnimation::Running) {
        m_playback.stop();
        return;
    }
    const double done = static_cast<double>(m_position->value() % positions) / positions;
    m_playback.setDuration(m_pace->currentData().toInt());
    m_playback.start();
    m_playback.setCurrentTime(qRound(done * m_playback.duration()));
}

void MeshTab::moveCursorTo(int position)
{
    const QSignalBlocker quiet(m_position);
    m_position->setValue(position);
    m_hasCursor = true;
    showMoment();
}

void MeshTab::dropCursor()
{
    m_playback.stop();
    const QSignalBlocker quiet(m_position);
    m_position->setValue(0);
    m_hasCursor = false;
    showMoment();
}

void MeshTab::refresh()
{
    m_isStale = false;
    m_courses.clear();
    m_play->setEnabled(m_evaluation != nullptr);
    m_position->setEnabled(m_evaluation != nullptr);
    if (!m_evaluation) {
        m_timeline->setTimeline(nullptr, {});
        m_mesh->figure().setMesh(nullptr, {});
        m_memory->figure().setStages({});
        m_course->showPlaceholder(tr("Memory over the step"), tr("Choose a valid strategy to see this."));
        dropCursor();
        return;
    }
    const Result& result = m_evaluation->result;
    const QString caption = toQt(captionOf(result));
    m_timeline->setTimeline(m_evaluation->timeline, caption);
    m_mesh->figure().setMesh(std::make_shared<const Mesh>(meshOf(result)), caption);
    for (const StageSummary& device : result.devices)
        m_courses.push_back(std::make_shared<const MemoryOverTime>(result, device));
    showDevice(static_cast<int>(std::ranges::max_element(result.devices, {}, &StageSummary::overshootBytes) -
                                result.devices.begin()));
}

void MeshTab::showDevice(int device)
{
    m_course->setFigure(std::make_unique<MemoryOverTimeFigure>(m_courses[device]));
    m_stage = m_courses[device]->device().label;
    showMoment();
}

void MeshTab::showMoment()
{
    m_stop->setEnabled(m_hasCursor);
    for (QWidget* view : std::initializer_list<QWidget*>{m_timeline, m_mesh, m_course, m_memory})
        view->update();
    if (!m_evaluation || m_isStale)
        return;
    const Timeline& timeline = *m_evaluation->timeline;
    const Duration now = std::min(timeline.length / positions * m_position->value(), timeline.length - Duration(1));
    const std::optional<Duration> cursor = m_hasCursor ? std::optional(now) : std::nullopt;

    std::vector<StageSummary> devices = m_evaluation->result.devices;
    for (std::size_t device = 0; m_hasCursor && device < devices.size(); ++device)
        devices[device].memory = m_courses[device]->bytesAt(now);
    m_memory->figure().setSteady(m_hasCursor);
    m_memory->figure().setStages(std::move(devices), cursor);
    m_mesh->figure().setActivities(m_hasCursor ? activityAt(timeline, now, timeline.length / afterglowsPerStep)
                                               : std::vector<Activity>());
    FigureFlags moment = cursor ? FigureFlags{{"--at", std::to_string(toMilliseconds(now))}} : FigureFlags();
    for (FigureView* view : std::initializer_list<FigureView*>{m_timeline, m_mesh, m_memory})
        view->showsScenario(moment);
    moment["--stage"] = m_stage;
    m_course->showsScenario(moment);
    m_timeline->figure().setCursor(cursor);
    dynamic_cast<MemoryOverTimeFigure&>(m_course->figure()).setCursor(cursor);
}

} // namespace shardscope
