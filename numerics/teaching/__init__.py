"""A teacher, its patterns and a student, simulated many times over."""

from .patterns import Kind, binary, chosen, drawn, every_binary, gaussian
from .run import DISTANCES, OBSERVABLES, TOTALS, Run, assembled, load
from .student import (
    QUESTIONS,
    Rule,
    Student,
    angle,
    angles,
    answers,
    checked,
    is_perceptron,
    name_of,
    sees_teacher,
    taught,
)
from .teacher import Lesson, Teacher, draw_weights, lesson, sgn
