#include "tests/support/window_fixture.h"

#include "app/dialogs/export_dialog.h"
#include "widgets/controls/folding_form.h"

#include <QComboBox>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QPushButton>
#include <QTest>

namespace shardscope::test {

void type(QWidget* field, const QString& text)
{
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
}

void answerFileDialog(const std::string& path)
{
    whenOpen<QFileDialog>([path](QFileDialog& dialog) {
        // Set at once, since typing would raise the list of completions.
        auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
        name->setText(QString::fromStdString(path));
        QTest::keyClick(name, Qt::Key_Return);
    });
}

void answerExportDialog(const std::string& path, ExportFormat format, const std::function<void(QDialog&)>& style)
{
    whenOpen<ExportDialog>([=](ExportDialog& dialog) {
        dialog.findChild<QComboBox*>("format")->setCurrentIndex(static_cast<int>(format));
        if (style)
            style(dialog);
        answerFileDialog(path);
        QTest::mouseClick(dialog.findChild<QWidget*>("save"), Qt::LeftButton);
    });
}

void answerQuestion(QMessageBox::StandardButton answer)
{
    whenOpen<QMessageBox>([answer](QMessageBox& box) { QTest::mouseClick(box.button(answer), Qt::LeftButton); });
}

QString WindowFixture::degrees()
{
    return QString::fromStdString(describeDegrees(scenario().strategy));
}

QString WindowFixture::headline(const char* name)
{
    return m_window->findChild<QLabel*>(name)->text();
}

QString WindowFixture::message(const char* bar)
{
    return m_window->findChild<MessageBar*>(bar)->isVisible() ? m_window->findChild<MessageBar*>(bar)->text() : "";
}

void WindowFixture::settle()
{
    VERIFY_SOON(!MainWindow::isBusy());
    QApplication::processEvents();
    m_window->repaint();
}

void WindowFixture::click(QWidget* widget, QPointF position)
{
    QTest::mouseClick(widget, Qt::LeftButton, {}, position.toPoint());
    settle();
}

void WindowFixture::press(Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    m_window->activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
    QTest::keyClick(m_window->windowHandle(), key, modifiers);
    settle();
}

void WindowFixture::drop(const std::string& path)
{
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(QString::fromStdString(path))});
    QDragEnterEvent enter({600, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release({600, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(m_window->windowHandle(), &enter);
    QApplication::sendEvent(m_window->windowHandle(), &release);
    settle();
}

void WindowFixture::chooseFromMenu(QWidget* widget, std::optional<QPointF> position, const QStringList& entries)
{
    const QPoint at = position.value_or(QPointF()).toPoint();
    QContextMenuEvent request(position ? QContextMenuEvent::Mouse : QContextMenuEvent::Keyboard, at,
                              widget->mapToGlobal(at));
    QApplication::sendEvent(widget, &request);
    for (const QString& entry : entries) {
        auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
        QVERIFY(menu != nullptr);
        const QList<QAction*> actions = menu->actions();
        const auto* action = firstWhere(actions, [&](const QAction* own) { return own->text().remove('&') == entry; });
        QVERIFY2(action != nullptr, qPrintable(entry));
        // It opens a submenu at once, where the pointer would have to rest.
        menu->setActiveAction(*action);
        if ((*action)->menu() == nullptr)
            QTest::keyClick(menu, Qt::Key_Return);
    }
    QApplication::processEvents();
    settle();
}

void WindowFixture::unfoldSettings()
{
    for (QPushButton* heading :
         m_window->findChild<FoldingForm*>()->findChildren<QPushButton*>(Qt::FindDirectChildrenOnly))
        heading->setChecked(true);
    settle();
}

void WindowFixture::init()
{
    m_scratch = std::make_unique<Scratch>();
    m_settings = std::make_unique<QSettings>(m_scratch->path("settings.ini").c_str(), QSettings::IniFormat);
    m_window = std::make_unique<MainWindow>(*m_settings);
    m_window->setWindowState(Qt::WindowNoState);
    m_window->resize(1366, 768);
    m_window->show();
    QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
    settle();
}

void WindowFixture::cleanup()
{
    m_window.reset();
    m_settings.reset();
}

} // namespace shardscope::test
