"""A file to fill in. Every role in it is guessed."""

TEMPLATE = b"""\
id,date,AFP,status,end,birth date,sex,stage
P001,2019-01-14,3.6,control,2021-08-30,1955-04-23,female,
P001,2019-07-22,4.1,control,2021-08-30,1955-04-23,female,
P001,2020-01-20,3.8,control,2021-08-30,1955-04-23,female,
P002,2019-03-18,5.2,case,2020-06-15,1949-11-17,male,localized
P002,2019-09-16,9.7,case,2020-06-15,1949-11-17,male,localized
P002,2020-03-23,41.0,case,2020-06-15,1949-11-17,male,localized
"""
