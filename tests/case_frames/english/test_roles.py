"""Each case is a sentence, a predicate, and all the roles of its first frame."""

import pytest

from case_frames.analysis import analyse, formula
from case_frames.documents import Document
from sorts import parse_sorts, wordnet


def frames(text, hierarchy=None):
    [analysis] = analyse([Document("d", text)], hierarchy)
    texts = [text[mention.start : mention.end] for mention in analysis.mentions]
    found = {}
    for frame in analysis.frames:
        roles = "; ".join(f"{role} {texts[index]}" for role, index in frame.roles)
        found.setdefault(frame.predicate, roles)
    return found


def check(table):
    rows = [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]

    @pytest.mark.parametrize(("text", "predicate", "roles"), rows)
    def test(text, predicate, roles):
        assert frames(text).get(predicate, "none") == roles

    return test


test_the_subject_of_a_bare_participle_is_its_patient = check("""
The fire was a disaster, with twelve people killed and the mill destroyed. | kill | n2 twelve people
The fire was a disaster, with twelve people killed and the mill destroyed. | destroy | n2 mill
With twelve people killed, the town is in mourning. | kill | n2 twelve people
Twelve people killed in Oslo. | kill | n2 Twelve people; n8 Oslo
The blast left three soldiers wounded and two cars destroyed. | wound | n2 three soldiers
The clash ended with five rebels captured and ten injured. | injure | n2 ten
He had his car stolen. | steal | n2 car
With prices rising, Acme sold the mill. | rise | n1 prices
The rebels killed twelve people. | kill | n1 rebels; n2 twelve people
We buried the soldiers that the rebels killed. | kill | n1 rebels; n2 soldiers
""")

test_a_noun_has_the_roles_of_its_verb = check("""
Yesterday's attack in Oslo shocked everyone. | attack | n8 Oslo; tn1 Yesterday
The rebels' attack on the village killed 12 people. | attack | n1 rebels; n2 village
The rebels' attack against the village killed 12 people. | attack | n1 rebels; n2 village
The rebels attacked the village. | attack | n1 rebels; n2 village
The attack on Monday shocked everyone. | attack | tn1 Monday
The Monday raid on the camp failed. | raid | n2 camp; tn1 Monday
The rebels attacked on the bridge. | attack | n1 rebels; n8 bridge
Kennedy's assassination shocked everyone. | assassinate | n2 Kennedy
""")

test_names_with_hyphens_are_whole = check("""
Omar al-Tessari was killed by a missile. | kill | n1 missile; n2 Omar al-Tessari
The al-Tessa Front planted a mine. | plant | n1 al-Tessa Front; n2 mine
Police arrested Mohamed el-Baradei. | arrest | n1 Police; n2 Mohamed el-Baradei
I met Ban Ki-moon in Stratford-upon-Avon. | meet | n1 I; n2 Ban Ki-moon; n8 Stratford-upon-Avon
They praised the London-based Acme Corp. | base | n2 Acme Corp.; n8 London
""")

test_times_and_causes = check("""
Ann left when the bell rang. | leave | n1 Ann; tn1 when the bell rang
Ann worked for ten years. | work | n1 Ann; tn1 ten years
Acme sold the mill for undisclosed terms. | sell | n1 Acme; n2 mill; quant undisclosed terms
The trip lasted ten days. | last | n1 trip; quant ten days
Prices rose as the storm approached. | rise | n1 Prices; tn1 as the storm approached
Ann left since the room was cold. | leave | n1 Ann; n12 since the room was cold
Prices have risen since the war began. | rise | n1 Prices; tn2 since the war began
On Monday, Acme bought a mill and sold a ship. | sell | n1 Acme; n2 ship; tn1 Monday
Acme closed the mill as a result of the fire. | close | n1 Acme; n2 mill; n12 fire
I remember the day the mill burned. | burn | n1 mill; tn1 day
Ann knows when the train leaves. | know | n1 Ann; n10 when the train leaves
""")

test_places = check("""
We visited the town where Ann works. | work | n1 Ann; n8 town
There is a mill in Oslo. | be | n2 mill; n8 Oslo
Oslo is a good place to live. | live | n8 good place
Ann waited in front of the station. | wait | n1 Ann; n8 station
Police found the weapons in a house near the border. | find | n1 Police; n2 weapons; n8 house
The bomb exploded east of the city. | explode | n1 bomb; n8 city
He spent two weeks in Paris. | spend | n1 He; n8 Paris; quant two weeks
He works abroad now. | work | n1 He; n8 abroad; tn1 now
Ann listed it in the memo. | list | n1 Ann; n2 it; n8 memo
Ann posted the pictures on Facebook. | post | n1 Ann; n2 pictures; n8 Facebook
He appeared before the court. | appear | n1 He; n8 court
Ann went there. | go | n1 Ann; n5 there
Ann went back to Oslo. | go | n1 Ann; n5 Oslo
""")

test_understood_subjects_and_objects = check("""
The court prevented Acme from buying Widget. | buy | n1 Acme; n2 Widget
Acme let Bolt buy Widget. | let | n1 Acme; n2 Bolt; n3 buy Widget
The mill is hard to sell. | sell | n2 mill
It is hard to sell a mill. | sell | n2 mill
Acme's aim is to buy Widget. | buy | n1 Acme; n2 Widget
This is the firm Acme wants to buy. | buy | n1 Acme; n2 firm
The storm interfered with the sale. | interfere | n1 storm; n3 sale
Thanks for fixing the door. | fix | n2 door
Acme has to sell the mill. | sell | n1 Acme; n2 mill
Acme has to sell the mill. | have | none
Acme is going to sell the mill. | go | none
Selling the mill was a mistake. | sell | n2 mill
Acme grew, and there were no losses. | be | n2 losses
The food was cold, we left the restaurant. | leave | n1 we; n4 restaurant
Prices rose, Ann said. | say | n1 Ann; n10 Prices rose
""")

test_places_beyond_the_map_and_the_parse = check("""
You can find the form on our intranet. | find | n1 You; n2 form; n8 intranet
I ordered the boots on ebay. | order | n1 I; n2 boots; n8 ebay
He wrote a book on Norway. | write | n1 He; n2 book
I called a friend in Oslo. | call | n1 I; n2 friend
There are lots of good bars around the harbour. | be | n2 lots; n8 harbour
They live and work in Leeds. | live | n1 They; n8 Leeds
It is a city where you can walk and eat safely. | eat | n1 you; n8 city
They live outside of Dallas. | live | n1 They; n8 Dallas
He works across from the station. | work | n1 He; n8 station
He said in an interview that it was over. | say | n1 He; n8 interview; n10 it was over
He explained it in simple terms. | explain | n1 He; n2 it; n14 simple terms
In this case, we should wait. | wait | n1 we; n14 case
He is interested in Norway. | be | n1 He; n2 interested in Norway
The US imposed sanctions on Iraq. | impose | n1 US; n2 sanctions; n3 Iraq
We talked on the phone about the sale. | talk | n1 We; n2 sale; n13 phone
""")

test_a_value_is_whole_and_has_no_possessive_ending = check("""
Last week's attack shocked everyone. | attack | tn1 Last week
Please contact me at 713-853-7906 tomorrow. | contact | n2 me; n8 713-853-7906; tn1 tomorrow
Call us at (713) 853-7906. | call | n2 us; n8 (713) 853-7906
You can reach him on +44 20 7946 0958. | reach | n1 You; n2 him; n8 +44 20 7946 0958
Call me at 853-7906. | call | n2 me; n8 853-7906
""")


def test_a_hyphenated_name_has_its_own_sort():
    hierarchy = parse_sorts('militia < organization. "al-Tessa Front" : militia.', base=wordnet())
    text = "Omar al-Tessari was killed by a missile.\n\nThe al-Tessa Front planted a mine."
    [analysis] = analyse([Document("d", text)], hierarchy)
    names = {text[m.start : m.end]: m.sorts for m in analysis.mentions if m.kind == "name"}
    assert names == {"Omar al-Tessari": ("person",), "al-Tessa Front": ("militia",)}
    assert formula(analysis, analysis.frames[1]).startswith("plant(n1: 'al-Tessa Front':militia,")


test_the_figure_of_a_sum_is_an_amount = check("""
Halden will pay a break fee of $25 million. | pay | n1 Halden; quant break fee; quant $25 million
Acme paid a $5 million fine. | pay | n1 Acme; quant $5 million; quant $5 million fine
Acme paid a share of $5 million. | pay | n1 Acme; n2 share
Acme paid the fees of 300 students. | pay | n1 Acme; quant fees
War has cost it between 10 and 15 million euros. | cost | n1 War; n3 it; quant 15 million euros
Acme paid between $10 million and $15 million. | pay | n1 Acme; quant $15 million
It cost him his job. | cost | n1 It; n3 him; quant job
""")

test_whoever_opposes_a_plan_does_not_carry_it_out = check("""
Police foiled a plot to assassinate the president. | assassinate | n2 president
Police foiled a plot to assassinate the president. | foil | n1 Police; n2 plot
Police foiled a plot by rebels to kill the king. | kill | n1 rebels; n2 king
Acme dropped a plan to buy Bolt. | buy | n1 Acme; n2 Bolt
""")

test_a_mistagged_word_is_corrected = check("""
I forgot the key. | forget | n1 I; n2 key
Acme to buy Bolt for $5 million | buy | n1 Acme; n2 Bolt; quant $5 million
Acme to buy Bolt for $5 million | acme | none
Remember to buy milk | buy | n2 milk
""")


def entities(text):
    """The sorts of each mention, and the text of its entity's main mention."""
    [analysis] = analyse([Document("d", text)])
    texts = [text[mention.start : mention.end] for mention in analysis.mentions]
    pairs = zip(texts, analysis.mentions, strict=True)
    return {own: (mention.sorts, texts[mention.entity]) for own, mention in pairs}


@pytest.mark.parametrize(
    "body", ["Maria,\n\nI sent the contract.\n", "I sent the contract.\n\nThanks,\nMaria\n"]
)
def test_the_name_in_a_greeting_or_a_signature_is_a_person(body):
    found = entities(f"From: Maria Okafor\n\n{body}")
    assert found["Maria"] == (("person",), "Maria Okafor")


def test_a_people_that_is_greeted_is_no_person():
    found = entities("Americans,\n\nWe sent the contract.\n")
    assert found["Americans"][0] != ("person",)


def test_a_short_weekday_is_part_of_the_date_after_it():
    found = entities("On Tue, 14 Mar 2023, Maria Okafor wrote:")
    assert found["Tue, 14 Mar 2023"][0] == ("date",)
    assert "Tue" not in found
