#pragma once

#include "core/step/evaluation.h"
#include "core/step/memory_over_time.h"

#include <QVariantAnimation>
#include <QWidget>

class QComboBox;
class QPushButton;
class QSlider;

namespace shardscope {

class FigureView;
class MemoryView;
class MeshView;
class ResultView;
class TimelineView;

/// The GPUs by group, and the step played back on them: the mesh and the memory follow a cursor on the timeline.
class MeshTab final : public QWidget {
    Q_OBJECT

public:
    explicit MeshTab(QWidget* parent = nullptr);

    /// Null while the strategy is not valid.
    void setEvaluation(std::shared_ptr<const Evaluation> evaluation);
    /// From the start, or not at all.
    void setPlaying(bool isPlaying);
    FigureView* meshView();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void setUpControls();
    void playOrPause();
    void moveCursorTo(int position);
    void dropCursor();
    void refresh();
    void showDevice(int device);
    void showMoment();

    std::shared_ptr<const Evaluation> m_evaluation;
    bool m_isStale = true;
    std::vector<std::shared_ptr<const MemoryOverTime>> m_courses; ///< by device
    std::string m_stage;                                          ///< whose course is on show
    bool m_hasCursor = false;
    QVariantAnimation m_playback;
    QPushButton* m_play;
    QPushButton* m_stop;
    QSlider* m_position;
    QComboBox* m_pace;
    TimelineView* m_timeline;
    MeshView* m_mesh;
    ResultView* m_course;
    MemoryView* m_memory;
};

} // namespace shardscope
