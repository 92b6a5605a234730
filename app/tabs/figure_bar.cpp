#include "app/tabs/figure_bar.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {
namespace {

constexpr auto objectiveNames = std::to_array<EnumName>({{"throughput", "By throughput"}, {"latency", "By latency"}});

} // namespace

FigureBar::FigureBar(QWidget* parent)
    : QWidget(parent),
      m_kinds(new QButtonGroup(this)),
      m_subject(comboBox("subject", tr("Model"), tr("All the models, a facet each, or one by itself"))),
      m_by(comboBox("by", tr("Objective"), tr("What counts as better"), objectiveNames)),
      m_measure(comboBox("measure", tr("Quantity"), tr("What to compare"), enumNames<Measure>)),
      m_lines(comboBox("lines", tr("Lines"),
                       tr("A line for each way of saving memory, or for each style of parallelism"), enumNames<Lines>)),
      m_gpus(comboBox("gpuCount", tr("GPUs"), tr("The number of GPUs whose runs are shown"))),
      m_limit(lineEdit("memoryLimit", tr("Memory limit"),
                       tr("Only runs within this much count, such as 28GB or 30GiB. Papaya's fits plan with it."),
                       tr("Memory limit"))),
      m_borrow(makeButton<QCheckBox>("borrow", tr("On the plan's scenario"),
                                     tr("Simulate the measured rows with the plan's model, cluster, stack and "
                                        "workload, in place of those that the file names")))
{
    QBoxLayout* kinds = hbox({});
    for (const ResultFigure kind : allOf<ResultFigure>())
        kinds->addWidget(
            viewButton(*m_kinds, "show_" + toQt(keyOf(kind)), toQt(labelOf(kind)), toQt(traitsOf(kind).help)));
    m_subject->setMaximumWidth(240);
    m_lines->insertItem(0, tr("Lines to suit"));
    m_lines->setCurrentIndex(0);
    m_limit->setFixedWidth(fontMetrics().horizontalAdvance(m_limit->placeholderText()) + 16);
    arrange(this, hbox({kinds, spareRoom, m_subject, m_by, m_measure, m_lines, m_gpus, m_limit, m_borrow}));

    connect(m_kinds, &QButtonGroup::idClicked, this, [this](int id) { setKind(static_cast<ResultFigure>(id)); });
    connect(m_limit, &QLineEdit::editingFinished, this, &FigureBar::changed);
    connect(m_borrow, &QCheckBox::toggled, this, &FigureBar::changed);
    for (QComboBox* box : findChildren<QComboBox*>()) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        connect(box, &QComboBox::currentIndexChanged, this, &FigureBar::changed);
    }
    showControls();
}

ResultFigure FigureBar::kind() const
{
    return static_cast<ResultFigure>(m_kinds->checkedId());
}

void FigureBar::setKind(ResultFigure kind)
{
    m_kinds->button(static_cast<int>(kind))->setChecked(true);
    showControls();
    Q_EMIT changed();
}

void FigureBar::showDescribedRuns()
{
    const QSignalBlocker quiet(m_measure);
    m_measure->setCurrentIndex(static_cast<int>(Measure::Time));
    m_mayBorrow = false;
    setKind(ResultFigure::Accuracy);
}

void FigureBar::showControls()
{
    const auto has = [controls = wordsOf(traitsOf(kind()).controls)](std::string_view flag) {
        return hasItem(controls, flag);
    };
    m_subject->setVisible(m_subject->count() > 2);
    m_by->setVisible(has("--against"));
    m_measure->setVisible(has("--quantity"));
    m_borrow->setVisible(kind() == ResultFigure::Accuracy && m_mayBorrow);
    m_lines->setVisible(has("--lines"));
    m_gpus->setVisible(kind() == ResultFigure::Batch && m_gpus->count() > 1);
    m_limit->setVisible(has("--memory-limit"));
}

FigureRequest FigureBar::request() const
{
    FigureRequest request{.kind = kind(), .measure = static_cast<Measure>(m_measure->currentIndex())};

    if (model())
        request.subject = m_subject->currentText().toStdString();
    if (m_lines->currentIndex() > 0)
        request.lines = static_cast<Lines>(m_lines->currentIndex() - 1);
    if (const QString limit = m_limit->text().trimmed(); !limit.isEmpty() && !m_limit->isHidden())
        request.memoryLimitBytes = parseBytes(limit.toStdString(), "Memory limit");
    if (!m_gpus->isHidden())
        request.shownGpus = m_gpus->currentData().toInt();
    return request;
}

FigureFlags FigureBar::flags() const
{
    FigureFlags flags;
    const auto add = [&](const QWidget* control, const char* flag, std::string_view value) {
        if (!control->isHidden() && !value.empty())
            flags[flag] = value;
    };
    add(m_subject, "--model", model() ? m_subject->currentText().toStdString() : "");
    add(m_by, "--against", keyOf(objective()));
    add(m_measure, "--quantity", keyOf(static_cast<Measure>(m_measure->currentIndex())));
    add(m_lines, "--lines", m_lines->currentIndex() > 0 ? keyOf(static_cast<Lines>(m_lines->currentIndex() - 1)) : "");
    add(m_limit, "--memory-limit", m_limit->text().trimmed().toStdString());
    add(m_gpus, "--gpus", m_gpus->currentData().toString().toStdString());
    return flags;
}

Objective FigureBar::objective() const
{
    return speedObjectives.at(m_by->currentIndex());
}

std::optional<std::string> FigureBar::model() const
{
    return m_subject->currentIndex() > 0 ? std::optional(m_subject->currentData().toString().toStdString())
                                         : std::nullopt;
}

bool FigureBar::borrowsScenario() const
{
    return m_borrow->isChecked();
}

bool FigureBar::offerSubjects(std::span<const Subject> subjects)
{
    const QSignalBlocker quiet(m_subject);
    const QString chosen = model() ? m_subject->currentText() : QString();
    m_subject->clear();
    m_subject->addItem(tr("All models"));
    for (const Subject& subject : subjects) {
        const QString model = toQt(subject.model);
        if (!model.isEmpty() && m_subject->findText(model) < 0)
            m_subject->addItem(model, model);
        if (subject.label != subject.model)
            m_subject->addItem(toQt(subject.label), model);
    }
    m_subject->setCurrentIndex(m_subject->count() > 2 ? std::max(0, m_subject->findText(chosen)) : 0);
    showControls();
    return chosen.isEmpty() || m_subject->currentIndex() > 0;
}

void FigureBar::offerGpuCounts(std::span<const std::int64_t> counts)
{
    const QSignalBlocker quiet(m_gpus);
    const QString chosen = m_gpus->currentText();
    m_gpus->clear();
    for (const std::int64_t gpus : counts)
        m_gpus->addItem(toQt(formatCount(gpus, "GPU")), static_cast<int>(gpus));
    m_gpus->setCurrentIndex(std::max(0, m_gpus->findText(chosen)));
    showControls();
}

} // namespace shardscope
