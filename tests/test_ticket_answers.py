"""Ordinary threads, and the question and the answer that each gives."""

import pytest

from caseport_adapters.tickets import Message
from caseport_adapters.tickets.answer import question, split_at_answer

Q, A = "My export has no rows.", "Clear the date filter."
SIGNED = "\n\nBest regards\nPriyanka Vesterdal\nAcme Support"


def pair(*thread):
    """Turns alternate between the customer and staff. A tuple is a turn of several messages."""
    messages = [
        Message(("customer", "staff")[n % 2], text)
        for n, turn in enumerate(thread)
        for text in ([turn] if isinstance(turn, str) else turn)
    ]
    before, answer = split_at_answer(messages)
    return question("", before), answer


@pytest.mark.parametrize(
    "closing",
    [
        f"You're welcome!{SIGNED}",
        "Glad to help!\n\nPriyanka",
        "Anytime!",
        "Happy to help! Enjoy your weekend.",
        "Great, I'll go ahead and close this ticket. Have a great rest of your day!",
        "Hi Marisol,\n\nIs there anything else I can help with?\n\nPriyanka\nAcme Support",
        "Any other questions?\n\nBest,\nÉlodie\nSenior support engineer\n+1 415 555 2671",
        "No problem at all.\n- Sam from Acme\nhttps://acme.example",
        "Thanks for the feedback, I will pass it on.",
    ],
)
def test_a_closing_is_no_answer_and_no_part_of_one(closing):
    assert pair(Q, A, "I will try it.", closing) == pair(Q, (A, closing)) == (Q, A)


@pytest.mark.parametrize(
    "reply",
    [
        "Perfect, thank you!",
        "Thanks, that helped.",
        "Thanks, all good now.",
        "Thanks a lot!\n\nMarisol Okonkwo\nHead of Finance",
        "That did the trick, I didn't know about the filter.",
        "It works!",
        "Yes, it's working now.",
        "Thanks! Also, how do I change my billing address?",
        "Thanks! Also, I can't open my invoices.",
        "Great, thanks. How do I add a user?",
        "Another question: where are my invoices?",
        ("Thank you", "By the way, do you have an app?"),
    ],
)
def test_nothing_replaces_an_answer_that_the_customer_took(reply):
    assert pair(Q, A, reply, "Our newsletter has more tips.") == (Q, A)


@pytest.mark.parametrize(
    "reply",
    [
        "Chrome 120. It works in Firefox.",
        "It worked last week",
        "Thanks, but it is still empty.",
        "Thanks, I'll try that.",
        "Thanks. I did so and the file is empty. What next?",
        "Thanks. Why is it still empty?",
        "That worked for a minute, but now it is empty again.",
        "I don't think that helped.",
        "No luck. Also, how do I see the log?",
        "Also, it only happens with CSV.",
        "Ok",
    ],
)
def test_a_later_fix_replaces_an_answer_that_they_did_not_take(reply):
    assert pair(Q, "Restart the app.", reply, A) == (Q, A)


@pytest.mark.parametrize(
    "reply",
    [
        "Please send us a screenshot.",
        f"Hi Marisol,\n\nSorry about that. Please share your browser version.{SIGNED}",
        "To look into this, I'll need your account ID.",
        "Please attach the logs, so we can investigate.",
        "That is odd. Which browser?",
        "I've forwarded this to our engineers. We'll keep you posted.",
    ],
)
def test_a_request_or_a_stall_is_no_answer(reply):
    assert pair(Q, reply) == (Q, None)
    assert pair(Q, reply, "Thanks", A) == (Q, A)


@pytest.mark.parametrize(
    "answer",
    [
        f"Hi Marisol,\n\n{A}{SIGNED}",
        "Hi Marisol,\nExport All",
        "Sure!\n\nhttps://acme.example/exports",
        "No problem!\nOpen Settings\nClick on the filter",
        "Thanks,\nclear the filter",
        "Thanks for asking!\nYes",
        "Please send the device back with the prepaid label.",
        "Please confirm your email address by clicking the link.",
        "Share the recording from the Library tab.",
        "Could you try clearing the filter?",
    ],
)
def test_an_answer_that_resembles_a_courtesy_is_kept(answer):
    assert pair(Q, answer, "Thanks", "Anytime!") == (Q, answer)


@pytest.mark.parametrize(
    "opening",
    [
        ["Can I talk to a human?", "Hi, how can I help?"],
        ["Hi, I have a question", "Sure, go ahead!"],
        ["Hello? Is anyone there?", "Yes, this is Sam from the billing team."],
        ["agent please", "Connecting you with a colleague.", "Thanks", "What can I do for you?"],
        ["Hi there, I need some help please", "Of course."],
        ["I'd like to speak with a real person", "You are through to one."],
    ],
)
def test_an_opener_is_no_question(opening):
    assert pair(*opening, Q, A) == (Q, A)


@pytest.mark.parametrize(
    "asked", ["Can I talk to a human on the free plan?", "I have a question: is there an API?"]
)
def test_a_question_that_resembles_an_opener_is_kept(asked):
    assert pair(asked, "Yes, on every plan.") == (asked, "Yes, on every plan.")


@pytest.mark.parametrize(
    "thread",
    [
        [Q, "Restart the app.", "Thanks!", "You're welcome!", "It didn't help.", A],
        [Q, "Restart the app.", "That worked.", "Great!", "It is empty again.", A],
        [Q, "Restart the app.", "Still empty.", "Does it work in Firefox?", "It works.", A],
        [Q, "The job failed on our side. I'll get back to you tomorrow.", "Thanks", A],
        [Q, A, "No luck.", "Did you save?", "It works now. How do I pay?", "Open Billing."],
        [Q, A, "Thanks", "Anytime!", "How do I pay?", "Open Billing."],
        [Q, A, "I will try it.", "Any luck?", "All good. How do I pay?", "Open Billing."],
    ],
)
def test_longer_threads(thread):
    assert pair(*thread) == (Q, A)
