#pragma once

#include "core/lessons/lesson.h"
#include "core/step/evaluation.h"

#include <QTimer>
#include <QWidget>

class QButtonGroup;
class QComboBox;
class QPushButton;
class QSpinBox;

namespace shardscope {

class FigureView;
class ResultView;
class SteppedFigure;
class SteppedView;
class TimelineView;
struct Sharding;

/// One layer's tensors operation by operation, or one collective round by round. The timeline and the memory follow.
class TensorsTab final : public QWidget {
    Q_OBJECT

public:
    explicit TensorsTab(QWidget* parent = nullptr);

    /// Null while the strategy is not valid.
    void setEvaluation(std::shared_ptr<const Evaluation> evaluation);
    /// Its focus is the sharding or the collective. Returns the view that shows it.
    FigureView* showExhibit(const Exhibit& exhibit);
    /// Says whether there was such a frame.
    bool stepBy(int frames);
    bool showsCollective() const { return m_exhibit.focus == Focus::Collective; }

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void connectControls();
    /// Drops the flags that chose a frame or a collective, and sets this one.
    void choose(const std::string& flag, const std::string& value);
    void setPlaying(bool isPlaying);
    void refresh();
    std::unique_ptr<SteppedFigure> makeFigure();
    void showControls();
    void followFrame();
    void followOperation(const Sharding& sharding, int step);

    std::shared_ptr<const Evaluation> m_evaluation;
    Exhibit m_exhibit{Focus::Sharding};
    bool m_isStale = true;
    QString m_frameName; ///< of the frame that the user went to, which stays on show as a knob turns
    QTimer m_playback;
    QButtonGroup* m_subjects;
    QSpinBox* m_layer;
    QComboBox* m_collective;
    QPushButton* m_previous;
    QPushButton* m_play;
    QPushButton* m_next;
    SteppedView* m_view;
    TimelineView* m_timeline;
    ResultView* m_course;
};

} // namespace shardscope
