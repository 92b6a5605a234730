#include "app/dialogs/export_dialog.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/syntax/shell_script.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/notes_form.h"
#include "widgets/controls/print_preview.h"
#include "widgets/controls/series_editor.h"
#include "widgets/controls/style_form.h"
#include "widgets/figures/step/step_figures.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QClipboard>
#include <QGridLayout>
#include <QMimeData>
#include <QTabWidget>

namespace shardscope {
namespace {

constexpr QSize usualSize(1120, 600);
constexpr auto switches = std::to_array<std::string_view>({"--no-title", "--transparent", "--critical-path"});

} // namespace

ExportDialog::ExportDialog(FigureView& view, const FigureFlags& saved, QString scenarioFile, PanelMaker companions,
                           QWidget* parent)
    : QDialog(parent),
      m_figure(view.figure().copyForExport()),
      m_companions(std::move(companions)),
      m_origin(view.origin()),
      m_viewFlags(m_origin.flags),
      m_scenarioFile(std::move(scenarioFile)),
      m_series(new SeriesEditor),
      m_preview(new PrintPreview),
      m_problem(paragraph("problem", "problem")),
      m_command(lineEdit("command", tr("Command"),
                         tr("Draws this figure again. Its flags are also saved with the scenario, so once that is "
                            "saved they can be left out."))),
      m_format(comboBox("format", tr("Format"),
                        tr("SVG and PDF hold vectors and real text; CSV holds the figure's numbers; the script draws "
                           "it with matplotlib"),
                        enumNames<ExportFormat>, static_cast<int>(ExportFormat::Pdf))),
      m_copy(
          makeButton("copyFigure", tr("Copy Figure"), tr("Put it on the clipboard as a picture, as SVG and as PDF"))),
      m_save(makeButton("save", tr("Save…"), tr("Choose where to write it")))
{
    setWindowTitle(tr("Export the %1 figure").arg(toQt(m_origin.kind)));
    FigureFlags style = saved;
    for (const auto& [flag, value] : view.figure().shownFlags())
        (isStyleFlag(flag) ? style : m_viewFlags)[flag] = value;
    for (const QString& hidden : view.figure().hiddenSeries())
        style["--hide"] += ',' + seriesNameOf(hidden.toStdString());
    m_command->setReadOnly(true);
    addForms(style);
    m_command->setVisible(m_origin.hasCommand);
    findChild<QWidget*>(QStringLiteral("copyCommand"))->setVisible(m_origin.hasCommand);

    connect(m_form, &StyleForm::changed, this, &ExportDialog::refresh);
    connect(m_series, &SeriesEditor::changed, this, &ExportDialog::refresh);
    connect(m_notes, &NotesForm::changed, this, &ExportDialog::refresh);
    connect(m_format, &QComboBox::currentIndexChanged, this, &ExportDialog::refresh);
    refresh();
    resize(parent != nullptr ? usualSize.boundedTo(parent->size()) : usualSize);
}

void ExportDialog::addForms(const FigureFlags& style)
{
    QStringList kinds;
    for (const StepFigure& kind : m_companions ? stepFigures() : std::span<const StepFigure>())
        kinds << toQt(kind.key);
    m_form = new StyleForm(*m_figure, styleOf(style));
    m_form->setContentsMargins(0, 6, 0, 0);
    m_notes = new NotesForm(*m_figure, style, kinds);
    m_whole = m_figure->copyForExport();
    m_savedEdits = editsOf(style);

    auto* forms =
        described(new QTabWidget, "exportForms", tr("What to change"), tr("The page, the series, or notes and axes"));
    forms->setDocumentMode(true);
    forms->addTab(m_form, tr("&Page"));
    forms->addTab(m_series, tr("&Series"));
    forms->addTab(m_notes, tr("&Notes and axes"));
    forms->setFixedWidth(fontMetrics().horizontalAdvance(QString(46, '0')));
    m_problem->setMaximumWidth(forms->maximumWidth());
    setLayout(vbox({{hbox({vbox({{forms, 1}, m_problem}, 6), {m_preview, 1}}, 12), 1}, m_command, makeButtons()}));
}

/// The series are those of all the figures, so they are listed anew with them.
void ExportDialog::compose()
{
    const FigureFlags notes = m_notes->flags();
    const std::string with = notes.contains("--with") ? notes.at("--with") : "";
    if (with == m_composedWith)
        return;
    m_whole = withPanels(m_figure->copyForExport(), notes, m_companions);
    FigureFlags page = m_form->flags();
    page.insert(m_viewFlags.begin(), m_viewFlags.end());
    const ExportedFigure plain(*m_whole, page);
    m_series->showSeries(plain.figure().legend(plain.theme()),
                         m_composedWith ? editsOf(m_series->flags()) : m_savedEdits);
    m_composedWith = with;
}

QLayout* ExportDialog::makeButtons()
{
    auto* copyCommand = makeButton("copyCommand", tr("Copy Command"), tr("Put the command above on the clipboard"));
    auto* cancel = makeButton("cancel", tr("Close"), tr("Write nothing"));
    for (QPushButton* other : {copyCommand, m_copy, cancel})
        other->setAutoDefault(false);
    m_save->setDefault(true);
    return hbox({onClick(copyCommand, this, [this] { QApplication::clipboard()->setText(command()); }),
                 onClick(m_copy, this, &ExportDialog::copyFigure), spareRoom, m_format,
                 onClick(m_save, this, &QDialog::accept), onClick(cancel, this, &QDialog::reject)});
}

FigureFlags ExportDialog::flags() const
{
    FigureFlags all = m_form->flags();
    all.merge(m_series->flags());
    all.merge(m_notes->flags());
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
    append(words, m_origin.files);
    if (m_origin.isOfScenario)
        words.push_back(m_scenarioFile.toStdString());
    for (const auto& [flag, value] : m_origin.inputFlags)
        append(words, value.empty() ? std::vector{flag} : std::vector{flag, value});
    for (const auto& [flag, value] : flags()) {
        words.push_back(flag);
        if (!hasItem(switches, flag))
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
        compose();
        const auto print = std::make_shared<ExportedFigure>(*m_whole, flags());
        m_problem->setText(toQt(joined(print->warnings(), "\n")));
        m_form->showSize(print->size());
        m_preview->setPrint(print);
    } catch (const InputError& error) {
        m_problem->setText(toQt(error.what()));
        isValid = false;
    }
    m_save->setEnabled(isValid);
    m_copy->setEnabled(isValid);
    m_command->setText(command());
    m_command->setCursorPosition(0);
}

void ExportDialog::copyFigure()
{
    try {
        ExportedFigure print(*m_whole, flags());
        QApplication::clipboard()->setMimeData(mimeDataOf(print).release());
        Q_EMIT copied();
    } catch (const InputError& error) {
        m_problem->setText(toQt(error.what()));
    }
}

} // namespace shardscope
