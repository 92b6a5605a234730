#pragma once

#include "core/explore/figure_data.h"
#include "core/presets/attachments.h"

#include <QWidget>

class QButtonGroup;
class QCheckBox;
class QComboBox;
class QLineEdit;

namespace shardscope {

/// Chooses a figure of results, and shows the controls that it has.
class FigureBar final : public QWidget {
    Q_OBJECT

public:
    explicit FigureBar(QWidget* parent = nullptr);

    ResultFigure kind() const;
    void setKind(ResultFigure kind);
    /// The accuracy of runs that each state their scenario, and their step time.
    void showDescribedRuns();

    /// Without its query and its setting. Throws InputError for a memory limit that cannot be read.
    FigureRequest request() const;
    /// The same as the flags of `plot`.
    FigureFlags flags() const;
    Objective objective() const;
    std::optional<std::string> model() const;
    bool borrowsScenario() const;

    // These keep the choice where it is still there, and say nothing. The first says whether it was.
    bool offerSubjects(std::span<const Subject> subjects);
    void offerGpuCounts(std::span<const std::int64_t> counts);

Q_SIGNALS:
    void changed();

private:
    void showControls();

    QButtonGroup* m_kinds;
    QComboBox* m_subject;
    QComboBox* m_by;
    QComboBox* m_measure;
    QComboBox* m_lines;
    QComboBox* m_gpus;
    QLineEdit* m_limit;
    QCheckBox* m_borrow;
    bool m_mayBorrow = true;
};

} // namespace shardscope
