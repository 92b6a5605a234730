#include "app/tabs/figure_bar.h"

#include "core/base/text.h"
#include "widgets/controls/labels.h"
#include "widgets/theme/qt_text.h"

#include <QBoxLayout>
#include <QButtonGroup>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QToolButton>

namespace shardscope {
namespace {

constexpr auto objectiveNames = std::to_array<EnumName>({{"throughput", "By throughput"}, {"latency", "By latency"}});

} // namespace

FigureBar::FigureBar(QWidget* parent)
    : QWidget(parent),
      m_kinds(new QButtonGroup(this)),
      m_limit(new QLineEdit),
      m_borrow(new QCheckBox(tr("On the Overview's scenario")))
{
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    for (const ResultFigure kind : allOf<ResultFigure>()) {
        auto* button = new QToolButton;
        button->setObjectName(QStringLiteral("show_") + toQt(keyOf(kind)));
        button->setText(toQt(labelOf(kind)));
        button->setCheckable(true);
        button->setFocusPolicy(Qt::StrongFocus);
        button->setChecked(kind == ResultFigure::Tradeoff);
        button->setProperty("role", "quiet");
        explain(*button, button->text(), toQt(traitsOf(kind).help));
        m_kinds->addButton(button, static_cast<int>(kind));
        row->addWidget(button);
    }
    row->addStretch();
    m_subject = addBox("subject", tr("Model"), tr("All the models, a facet each, or one by itself"), {});
    m_subject->setMaximumWidth(240);
    m_by = addBox("by", tr("Objective"), tr("What counts as better"), objectiveNames);
    m_measure = addBox("measure", tr("Quantity"), tr("What to compare"), enumNames<Measure>);
    m_lines = addBox("lines", tr("Lines"), tr("A line for each way of saving memory, or for each style of parallelism"),
                     enumNames<Lines>);
    m_lines->insertItem(0, tr("Lines to suit"));
    m_lines->setCurrentIndex(0);
    m_gpus = addBox("gpuCount", tr("GPUs"), tr("The number of GPUs whose runs are shown"), {});
    m_limit->setObjectName(QStringLiteral("memoryLimit"));
    m_limit->setPlaceholderText(tr("Memory limit"));
    m_limit->setFixedWidth(fontMetrics().horizontalAdvance(m_limit->placeholderText()) + 16);
    explain(*m_limit, tr("Memory limit"),
            tr("Only runs within this much count, such as 28GB or 30GiB. Papaya's fits plan with it."));
    m_borrow->setObjectName(QStringLiteral("borrow"));
    explain(*m_borrow, m_borrow->text(),
            tr("Simulate the measured rows with the Overview's model, cluster, stack and workload, in place of those "
               "that the file names"));
    row->addWidget(m_limit);
    row->addWidget(m_borrow);

    connect(m_kinds, &QButtonGroup::idClicked, this, [this](int id) { setKind(static_cast<ResultFigure>(id)); });
    connect(m_limit, &QLineEdit::editingFinished, this, &FigureBar::changed);
    connect(m_borrow, &QCheckBox::toggled, this, &FigureBar::changed);
    for (const QComboBox* box : {m_subject, m_by, m_measure, m_lines, m_gpus})
        connect(box, &QComboBox::currentIndexChanged, this, &FigureBar::changed);
    showControls();
}

QComboBox* FigureBar::addBox(const char* name, const QString& title, const QString& help,
                             std::span<const EnumName> choices)
{
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    for (const EnumName& choice : choices)
        box->addItem(toQt(choice.label));
    explain(*box, title, help);
    layout()->addWidget(box);
    return box;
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

void FigureBar::showControls()
{
    const auto has = [controls = wordsOf(traitsOf(kind()).controls)](std::string_view flag) {
        return std::ranges::count(controls, flag) > 0;
    };
    m_subject->setVisible(m_subject->count() > 2);
    m_by->setVisible(has("--against"));
    m_measure->setVisible(has("--quantity"));
    m_borrow->setVisible(kind() == ResultFigure::Accuracy);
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
    return static_cast<Objective>(m_by->currentIndex());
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
