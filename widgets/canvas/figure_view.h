#pragma once

#include "widgets/canvas/figure.h"

#include <QPointer>
#include <QWidget>

class QHBoxLayout;
class QMenu;
class QToolButton;

namespace shardscope {

/// What `shardscope plot` needs to be told to draw the figure of a view.
struct FigureOrigin {
    std::string kind;
    FigureFlags flags{};
    std::vector<std::string> files{};
    bool isOfScenario = false;
    bool hasCommand = false;  ///< else its data is only in the window
    FigureFlags inputFlags{}; ///< those that choose its data, and so are not saved. A switch has no value
};

/// A figure on a card, with hover values and an export button.
class FigureView : public QWidget {
    Q_OBJECT

public:
    virtual Figure& figure() = 0;

    const FigureOrigin& origin() const { return m_origin; }
    void setOrigin(FigureOrigin origin) { m_origin = std::move(origin); }
    /// Says that it shows the scenario, as these flags ask.
    void showsScenario(FigureFlags flags = {}) { m_origin = {m_origin.kind, std::move(flags), {}, true, true}; }
    /// Hides the panes beside it, as its button does.
    void setMaximised(bool isMaximised);

    /// What a screen reader says of it: the last values that were shown, or else its subtitle.
    QString readout();

Q_SIGNALS:
    void exportRequested();

protected:
    /// `kind` is the figure's name on the command line; `help` says how to work the view.
    FigureView(const QString& kind, const QString& help, QWidget* parent);

    /// Left of the buttons that are there.
    QToolButton* addButton(const QString& text, const QString& help);
    void showValues(QPointF position, const QString& text);
    /// The view's own entries of the context menu, for what lies at `position`.
    virtual void fillMenu(QMenu& menu, QPointF position);

    /// Hands on the pointer's positions in the units of the figure, which large type enlarges.
    bool event(QEvent* event) override;
    void showEvent(QShowEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    void displacePanes(bool isMaximised);
    /// Says whether the legend has taken the event.
    bool clickLegend(const QMouseEvent& event);
    void toggleSeries(const QString& label);
    /// Hides the others of its set. If they are hidden already, it brings them back.
    void isolateSeries(const QString& label);
    void addSeriesMenus(QMenu& menu);

    QHBoxLayout* m_buttons;
    QToolButton* m_export;
    QToolButton* m_maximise;
    QList<QPointer<QWidget>> m_displaced; ///< the panes that it hides while it is maximised
    FigureOrigin m_origin;

    QString m_values;
};

} // namespace shardscope
