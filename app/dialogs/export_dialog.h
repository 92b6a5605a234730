#pragma once

#include "widgets/canvas/figure_view.h"
#include "widgets/canvas/panel_figure.h"
#include "widgets/export/export.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace shardscope {

class PrintPreview;
class NotesForm;
class SeriesEditor;
class StyleForm;

/// Styles a figure for a page, beside a preview of the very drawing that is written.
class ExportDialog final : public QDialog {
    Q_OBJECT

public:
    /// It starts from the style in `saved`, and the view as it is. `scenarioFile` is for the command that it shows.
    /// `companions` makes the scenario's other figures, if it is of one.
    ExportDialog(FigureView& view, const FigureFlags& saved, QString scenarioFile, PanelMaker companions = {},
                 QWidget* parent = nullptr);

    /// With those beside it.
    const Figure& figure() const { return *m_whole; }
    /// Those of the style and of the view.
    FigureFlags flags() const;
    ExportFormat format() const;

Q_SIGNALS:
    void copied();

private:
    QLayout* makeButtons();
    QString command() const;
    void addForms(const FigureFlags& style);
    void compose();
    void refresh();
    void copyFigure();

    std::unique_ptr<Figure> m_figure;
    std::unique_ptr<Figure> m_whole;
    std::optional<std::string> m_composedWith;
    PanelMaker m_companions;
    FigureOrigin m_origin;
    FigureFlags m_viewFlags;
    FigureEdits m_savedEdits;
    QString m_scenarioFile;
    StyleForm* m_form = nullptr;
    SeriesEditor* m_series;
    NotesForm* m_notes = nullptr;
    PrintPreview* m_preview;
    QLabel* m_problem;
    QLineEdit* m_command;
    QComboBox* m_format;
    QPushButton* m_copy;
    QPushButton* m_save;
};

} // namespace shardscope
