#pragma once

#include "widgets/export/exported_figure.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>

#include <filesystem>

class QTextDocument;

namespace shardscope {

/// A PDF on A4, filled from the top down.
class Pages {
public:
    static constexpr QRectF body{56, 52, 682, 1005};
    static constexpr double gap = 18;

    explicit Pages(const QString& title);

    /// Sets what every text on these pages has, before it gets its words.
    static void prepare(QTextDocument& text);
    /// On a new page unless it fits on this one.
    void addText(QTextDocument& text);
    /// What a figure would take at the width of the page.
    static double heightOf(const Figure& figure);
    /// Across the page, in the type of all its figures. Throws InputError, and then adds nothing.
    void addFigure(const Figure& figure, FigureFlags flags, double height);
    /// Turns the page unless so much of it is left.
    void keepRoom(double height);
    /// Atomically. Throws WriteError.
    void save(const std::filesystem::path& path) &&;

private:
    void turn();
    void paintFooter();

    QBuffer m_buffer;
    QPdfWriter m_pdf{&m_buffer};
    QPainter m_painter;
    double m_top = body.top();
    int m_count = 0;
};

} // namespace shardscope
