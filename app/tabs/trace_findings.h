#pragma once

#include "core/diagnose/difference.h"
#include "core/diagnose/stragglers.h"

#include <QTabWidget>

class QLabel;

namespace shardscope {

class ResultView;
class TextTable;
class WorkersFigure;

/// The pages under a trace's timeline. Each is there only while it has something to show.
class TraceFindings final : public QTabWidget {
    Q_OBJECT

public:
    struct Contents {
        Duration length{};
        std::vector<KernelTotal> kernels{};
        std::vector<CollectiveTotal> collectives{};
        std::optional<StepDifference> difference{};
        std::optional<TraceComparison> comparison{};
        std::shared_ptr<const Stragglers> stragglers{};
        std::vector<std::string> files{};
    };

    /// `bars` becomes its first page.
    explicit TraceFindings(QWidget* bars, QWidget* parent = nullptr);

    void setContents(const Contents& contents);

Q_SIGNALS:
    void workerChosen(int device);

private:
    TextTable* m_difference;
    TextTable* m_kernels;
    TextTable* m_collectives;
    ResultView* m_workersView;
    WorkersFigure* m_workers;
    QLabel* m_compared;
    TextTable* m_kindChanges;
    TextTable* m_kernelChanges;
    QWidget* m_comparison;
};

} // namespace shardscope
