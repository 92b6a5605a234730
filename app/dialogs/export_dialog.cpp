#include "app/dialogs/export_dialog.h"

#include "core/base/text.h"
#include "core/syntax/shell_script.h"
#include "widgets/controls/labels.h"
#include "widgets/controls/print_preview.h"
#include "widgets/controls/style_form.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QPushButton>

namespace shardscope {
namespace {

constexpr QSize usualSize(1120, 560);
constexpr auto switches = std::to_array<std::string_view>({"--no-title", "--transparent", "--critical-path"});

} // namespace

ExportDialog::ExportDialog(FigureView& view, const FigureFlags& saved, QString scenarioFile, QWidget* parent)
    : QDialog(parent),
      m_figure(view.figure().copyForExport()),
      m_origin(view.origin()),
      m_viewFlags(m_origin.flags),
      m_scenarioFile(std::move(scenarioFile)),
      m_preview(new PrintPreview),
      m_problem(plainLabel({}, "problem")),
      m_command(new QLineEdit),
      m_format(new QComboBox)
{
    setWindowTitle(tr("Export the %1 figure").arg(toQt(m_origin.kind)));
    FigureFlags style = saved;
    for (const auto& [flag, value] : view.figure().shownFlags())
        (isStyleFlag(flag) ? style : m_viewFlags)[flag] = value;
    m_form = new StyleForm(*m_figure, styleOf(style));
    m_form->setFixedWidth(fontMetrics().horizontalAdvance(QString(46, '0')));

    m_problem->setObjectName(QStringLiteral("problem"));
    m_problem->setWordWrap(true);
    m_command->setObjectName(QStringLiteral("command"));
    m_command->setReadOnly(true);
    explain(*m_command, tr("Command"),
            tr("Draws this figure again. Its flags are also saved with the scenario, so once that is saved they can be "
               "left out."));

    auto* grid = new QGridLayout(this);
    grid->addWidget(m_form, 0, 0);
    grid->addWidget(m_problem, 1, 0, Qt::AlignTop);
    grid->addWidget(m_preview, 0, 1, 2, 1);
    grid->addWidget(m_command, 2, 0, 1, 2);
    grid->addLayout(makeButtons(), 3, 0, 1, 2);
    grid->setRowStretch(1, 1);
    grid->setHorizontalSpacing(12);

    connect(m_form, &StyleForm::changed, this, &ExportDialog::refresh);
    connect(m_format, &QComboBox::currentIndexChanged, this, &ExportDialog::refresh);
    refresh();
    resize(parent != nullptr ? usualSize.boundedTo(parent->size()) : usualSize);
}

QLayout* ExportDialog::makeButtons()
{
    auto* row = new QHBoxLayout;
    const auto add = [&](const char* key, const QString& text, const QString& help, const auto& action) {
        auto* button = new QPushButton(text);
        button->setObjectName(key);
        button->setAutoDefault(false);
        explain(*button, text, help);
        connect(button, &QPushButton::clicked, this, action);
        row->addWidget(button);
        return button;
    };
    add("copyCommand", tr("Copy Command"), tr("Put the command above on the clipboard"),
        [this] { QApplication::clipboard()->setText(command()); });
    m_copy = add("copyFigure", tr("Copy Figure"), tr("Put it on the clipboard as a picture, as SVG and as PDF"),
                 &ExportDialog::copyFigure);
    row->addStretch();
    m_format->setObjectName(QStringLiteral("format"));
    explain(*m_format, tr("Format"), tr("SVG and PDF hold vectors and real text; CSV holds the figure's numbers"));
    for (const EnumName& format : enumNames<ExportFormat>)
        m_format->addItem(toQt(format.label));
    m_format->setCurrentIndex(static_cast<int>(ExportFormat::Pdf));
    row->addWidget(m_format);
    m_save = add("save", tr("Save…"), tr("Choose where to write it"), &QDialog::accept);
    m_save->setDefault(true);
    add("cancel", tr("Close"), tr("Write nothing"), &QDialog::reject);
    return row;
}

FigureFlags ExportDialog::flags() const
{
    FigureFlags all = m_form->flags();
    all.insert(m_viewFlags.begin(), m_viewFlags.end());
    return all;
}

ExportFormat ExportDialog::format() const
{
    return static_cast<ExportFormat>(m_format->currentIndex());
}

QString ExportDialog::command() const
{
    std::vector<std::string> words{"shardscope", "plot", m_origin.kind};
    words.insert(words.end(), m_origin.files.begin(), m_origin.files.end());
    if (m_origin.isOfScenario)
        words.push_back(m_scenarioFile.toStdString());
    for (const auto& [flag, value] : flags()) {
        words.push_back(flag);
        if (std::ranges::count(switches, flag) == 0)
            words.push_back(value);
    }
    words.insert(words.end(), {"--out", m_origin.kind + '.' + std::string(keyOf(format()))});
    std::ranges::transform(words, words.begin(), shellWord);
    return toQt(joined(words, " "));
}

void ExportDialog::refresh()
{
    bool isValid = true;
    try {
        const auto print = std::make_shared<ExportedFigure>(*m_figure, flags());
        m_problem->setText(toQt(joined(print->warnings(), "\n")));
        m_form->showSize(print->size());
        m_preview->setPrint(print);
    } catch (const InputError& error) {
        m_problem->setText(toQt(error.what()));
        isValid = false;
    }
    m_save->setEnabled(isValid);
    m_copy->setEnabled(isValid);
    m_command->setVisible(m_origin.hasCommand);
    findChild<QWidget*>(QStringLiteral("copyCommand"))->setVisible(m_origin.hasCommand);
    m_command->setText(command());
    m_command->setCursorPosition(0);
}

void ExportDialog::copyFigure()
{
    try {
        ExportedFigure print(*m_figure, flags());
        QApplication::clipboard()->setMimeData(mimeDataOf(print).release());
        Q_EMIT copied();
    } catch (const InputError& error) {
        m_problem->setText(toQt(error.what()));
    }
}

} // namespace shardscope
