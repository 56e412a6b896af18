#include "tests/support/window_driver.h"

#include <QAccessible>
#include <QApplication>
#include <QPushButton>
#include <QSettings>
#include <QTranslator>

using namespace maskscope;

namespace {

/// Marks every text that passes through translation.
class PseudoTranslator : public QTranslator {
public:
    QString translate(const char* /*context*/, const char* text, const char* /*disambiguation*/,
                      int /*count*/) const override {
        return u'[' + QString(text) + u']';
    }
    [[nodiscard]] bool isEmpty() const override { return false; }
};

} // namespace

class AccessibilityTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void presentingThemeScalesMinFontSize() {
        QCOMPARE(Theme::createForPresenting(ColorScheme::Light, {960, 540}, 1, 2).minFontSize, 18);
        QCOMPARE(Theme::createForPresenting(ColorScheme::Light, {960, 540}, 1, 1).minFontSize, 24);
        QCOMPARE(Theme::createForPresenting(ColorScheme::Light, {1'920, 1'080}, 1, 2).minFontSize, 24);
    }

    void textSizeShortcutAlwaysChangesTheme() {
        WindowDriver driver;
        const Theme& theme = driver.window.getEditor().viewState.getTheme();
        driver.pressKey(Qt::Key_Plus, Qt::ControlModifier, 6);
        CHECK_CONTAINS(driver.waitForMessage(), "as large as fits");
        const Theme largestTheme = theme;
        driver.pressKey(Qt::Key_Minus, Qt::ControlModifier);
        QVERIFY(!theme.hasSameAppearance(largestTheme));
        QSettings().remove("textSize");
    }

    void accessibleTableExposesCells() {
        WindowDriver driver;
        QAccessibleInterface* figure = QAccessible::queryAccessibleInterface(driver.findWidget("figure"));
        QCOMPARE(figure->role(), QAccessible::Table);
        QCOMPARE(figure->tableInterface()->columnDescription(1), "journey");
        QAccessibleInterface* cell = figure->tableInterface()->cellAt(3, 4);
        CHECK_CONTAINS(cell->text(QAccessible::Name), "“with” may not read key 4 “one”");
        QVERIFY(
            cell->rect().contains(driver.findWidget("figure")->mapToGlobal(driver.getCellCenter("figure", {3, 4}))));
        driver.pressKey(Qt::Key_Down);
        QCOMPARE(figure->focusChild()->tableCellInterface()->rowIndex(), 4);
        driver.typeText("textField", "two words");
        QVERIFY(!cell->isValid());
    }

    void controlsAreTranslatedAndFocusable() {
        PseudoTranslator translator;
        QCoreApplication::installTranslator(&translator);
        WindowDriver driver;
        for (const Qt::Key view : {Qt::Key_1, Qt::Key_2, Qt::Key_3, Qt::Key_4}) {
            driver.pressKey(view, Qt::ControlModifier);
            QSet<QWidget*> reached;
            for (int tab = 0; tab < 70; ++tab) {
                QTest::keyClick(driver.window.windowHandle(), Qt::Key_Tab);
                reached.insert(QApplication::focusWidget());
            }
            for (QPushButton* button : driver.window.findChildren<QPushButton*>()) {
                const bool isCode =
                    button->text().contains("tri") || button->text() == "none" || button->text().size() < 2;
                QVERIFY2(!button->isVisible() || isCode || button->text().startsWith(u'['), qPrintable(button->text()));
                QVERIFY2(!button->isVisible() || !button->isEnabled() || reached.contains(button),
                         qPrintable(button->text()));
            }
        }
        for (const QAction* action : driver.window.actions())
            QVERIFY2(action->text().remove(u'&').startsWith(u'['), qPrintable(action->text()));
    }
};

QTEST_MAIN(AccessibilityTest)
#include "accessibility_test.moc"
