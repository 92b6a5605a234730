#pragma once

#include "app/window/main_window.h"
#include "tests/support/fixtures.h"
#include "widgets/export/export.h"

#include <QApplication>
#include <QMessageBox>
#include <QSettings>
#include <QTimer>

namespace shardscope::test {

/// Acts on the next modal dialog once it is open.
template <class Dialog, class Action>
void whenOpen(const Action& action)
{
    auto* timer = new QTimer(qApp);
    QObject::connect(timer, &QTimer::timeout, timer, [timer, action] {
        if (auto* dialog = qobject_cast<Dialog*>(QApplication::activeModalWidget())) {
            timer->stop();
            timer->deleteLater();
            action(*dialog);
        }
    });
    timer->start(5);
}

void type(QWidget* field, const QString& text);
void answerFileDialog(const std::string& path);
/// Lets `style` work the dialog, and then saves.
void answerExportDialog(const std::string& path, ExportFormat format, const std::function<void(QDialog&)>& style = {});
void answerQuestion(QMessageBox::StandardButton answer);

/// Gives each test a new window on the example: Llama 3.1 70B on 64 GPUs with dp 4, tp 4 and pp 4.
class WindowFixture : public QObject {
    Q_OBJECT

protected:
    MainWindow& window() { return *m_window; }
    const Scratch& scratch() const { return *m_scratch; }

    template <class Widget>
    Widget* find(const char* parent, const QString& name = {})
    {
        return m_window->findChild<QWidget*>(parent)->findChild<Widget*>(name);
    }

    /// In the tab that is on show.
    template <class Widget>
    Widget* onPage(const QString& name = {})
    {
        return m_window->workspace().currentWidget()->findChild<Widget*>(name);
    }

    const Scenario& scenario() { return m_window->document().scenario(); }
    QString degrees();
    QString headline(const char* name);
    QString message(const char* bar);

    // These return once the window is idle and painted.
    void settle();
    void click(QWidget* widget, QPointF position = {});
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = Qt::ControlModifier);
    void drop(const std::string& path);
    /// Every section of the side panel.
    void unfoldSettings();
    /// From the context menu at `position`, or without one from that of the Menu key.
    void chooseFromMenu(QWidget* widget, std::optional<QPointF> position, const QStringList& entries);

private Q_SLOTS:
    void init();
    void cleanup();

private:
    std::unique_ptr<Scratch> m_scratch;
    std::unique_ptr<QSettings> m_settings;
    std::unique_ptr<MainWindow> m_window;
};

} // namespace shardscope::test
