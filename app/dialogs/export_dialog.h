#pragma once

#include "widgets/canvas/figure_view.h"
#include "widgets/export/export.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace shardscope {

class PrintPreview;
class StyleForm;

/// Styles a figure for a page, beside a preview of the very drawing that is written.
class ExportDialog final : public QDialog {
    Q_OBJECT

public:
    /// It starts from the style in `saved`, and the view as it is. `scenarioFile` is for the command that it shows.
    ExportDialog(FigureView& view, const FigureFlags& saved, QString scenarioFile, QWidget* parent = nullptr);

    const Figure& figure() const { return *m_figure; }
    /// Those of the style and of the view.
    FigureFlags flags() const;
    ExportFormat format() const;

Q_SIGNALS:
    void copied();

private:
    QLayout* makeButtons();
    QString command() const;
    void refresh();
    void copyFigure();

    std::unique_ptr<Figure> m_figure;
    FigureOrigin m_origin;
    FigureFlags m_viewFlags;
    QString m_scenarioFile;
    StyleForm* m_form = nullptr;
    PrintPreview* m_preview;
    QLabel* m_problem;
    QLineEdit* m_command;
    QComboBox* m_format;
    QPushButton* m_copy;
    QPushButton* m_save;
};

} // namespace shardscope
